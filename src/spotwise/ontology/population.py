"""The background population of each term: the genes with an annotation in its namespace.

Well-studied genes are both annotated and expressed, so a cluster is rich in annotated genes. If the
others were counted, it would seem rich in every large term.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from spotwise.model import Booleans, Integers
from spotwise.ontology.graph import incidence


@dataclass(frozen=True)
class Population:
    annotated: Booleans
    """(measured gene, namespace)."""
    namespaces: Integers
    """Each tested term's column of `annotated`."""

    def count(self, genes: Integers | slice = slice(None)) -> Integers:
        """For each term, how many of these genes, or of all, are annotated in its namespace."""
        return np.asarray(self.annotated[genes].sum(axis=0)[self.namespaces])

    def clusters_like(self, genes: Integers, draws: int, seed: int) -> Iterator[Integers]:
        """Random clusters in which each of `genes` gives way to one with the same namespaces."""
        kinds = np.unique(self.annotated, axis=0, return_inverse=True)[1]
        shares = [
            (np.flatnonzero(kinds == kind), size)
            for kind, size in zip(*np.unique(kinds[genes], return_counts=True), strict=True)
        ]
        random = np.random.default_rng([seed, len(genes)])
        for _ in range(draws):
            yield np.concatenate([random.choice(*share, replace=False) for share in shares])


def population_of(member: csr_array, namespaces: pl.Series, tested: Integers) -> Population:
    """The background populations of the tested terms.

    Parameters
    ----------
    member
        (measured gene, term), boolean, for all terms.
    namespaces
        Each term's namespace.
    tested
        The columns of the terms that are tested.
    """
    names, column = np.unique(namespaces.fill_null("").to_numpy(), return_inverse=True)
    within = incidence(np.arange(len(column)), column, (len(column), len(names)))
    return Population((member @ within).toarray(), column[tested])
