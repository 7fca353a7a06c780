"""Redundancy reduction: group overlapping terms, and choose one to name each cluster."""

from textwrap import shorten

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from spotwise.model import Integers

_ALIKE = 0.5
"""Shared genes over the geometric mean of two terms' genes. A term that lies wholly within
another is alike if it has a quarter of its genes, so a vast term cannot swallow a specific one."""
_NAME_LENGTH = 50


def representatives(hits: csr_array) -> Integers:
    """For each term, the row of the term that represents it.

    A term joins the most similar of the representatives before it, or else becomes one.

    Parameters
    ----------
    hits
        (term, gene), boolean, with the best term first.
    """
    sizes = np.diff(hits.indptr).astype(float)
    chosen, likeness = np.arange(len(sizes)), np.zeros(len(sizes))
    for term in range(len(sizes)):
        if chosen[term] == term:
            genes = hits.indices[hits.indptr[term] : hits.indptr[term + 1]]
            alike = hits @ np.bincount(genes, minlength=hits.shape[1])
            alike = alike / np.sqrt(sizes * sizes[term])
            alike[: term + 1] = 0
            closer = (alike >= _ALIKE) & (alike > likeness)
            chosen[closer], likeness[closer] = term, alike[closer]
    return chosen


def name_clusters(genes: pl.DataFrame, terms: pl.DataFrame, significance: float) -> pl.DataFrame:
    """`cluster name term q_value` of each cluster; null where no term is significant.

    A very broad term, such as `cytoplasm`, says little and is the last resort.

    Parameters
    ----------
    genes
        `gene cluster`.
    terms
        From `enrich_clusters`, best first.
    significance
        The largest q-value of a term that may name a cluster.
    """
    best = (
        terms.filter(pl.col("q_value") <= significance, pl.col("fold") > 1)
        .sort(pl.col("breadth") == "very broad", maintain_order=True)
        .unique("cluster", keep="first")
    )
    names = pl.Series([_short(name) for name in best["name"]], dtype=pl.String)
    clusters = genes.select(pl.col("cluster").unique().sort())
    return clusters.filter(pl.col("cluster").cast(pl.String) != "0").join(
        best.select("cluster", names.alias("name"), "term", "q_value"),
        on="cluster",
        how="left",
        maintain_order="left",
    )


def _short(name: str) -> str:
    words = shorten(name, _NAME_LENGTH, placeholder="…")
    return words if words != "…" else name[: _NAME_LENGTH - 1] + "…"
