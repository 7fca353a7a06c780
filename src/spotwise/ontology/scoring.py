"""The classic, parent-child and elim enrichment tests.

Each returns a scorer, which takes the rows of a cluster's genes and gives every term's P value.
"""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from spotwise.model import Floats, Integers
from spotwise.ontology.population import Population
from spotwise.ontology.statistics import hypergeometric_tail

Scorer = Callable[[Integers], Floats]

ELIM_CUTOFF = 0.01
"""A term with a smaller p-value keeps its genes from its ancestors. It is topGO's default."""


def classic(member: csr_array, population: Population) -> Scorer:
    """Each term by itself, against its whole population.

    Parameters
    ----------
    member
        (measured gene, tested term), boolean.
    population
        The terms' backgrounds.
    """
    sizes, totals = member.sum(axis=0), population.count()
    tail = partial(hypergeometric_tail, known={})
    return lambda genes: tail(_counts(member, genes), sizes, population.count(genes), totals)


def parent_child(member: csr_array, population: Population, within: csr_array) -> Scorer:
    """Each term against the genes `within` any of its parents (Grossmann et al. 2007, union).

    A term with no parent is tested against its whole population.

    Parameters
    ----------
    member
        (measured gene, tested term), boolean.
    population
        The terms' backgrounds.
    within
        (measured gene, tested term): whether the gene is in any parent of the term.
    """
    sizes, pools = member.sum(axis=0), within.sum(axis=0)
    orphan = pools == 0
    pools = np.where(orphan, population.count(), pools)
    tail = partial(hypergeometric_tail, known={})

    def score(genes: Integers) -> Floats:
        drawn = np.where(orphan, population.count(genes), _counts(within, genes))
        return tail(_counts(member, genes), sizes, drawn, pools)

    return score


def elim(member: csr_array, population: Population, ancestors: csr_array) -> Scorer:
    """Each term without the genes of the significant terms below it (Alexa et al. 2006).

    Eliminated genes stay in the totals.

    Parameters
    ----------
    member
        (measured gene, tested term), boolean.
    population
        The terms' backgrounds.
    ancestors
        (term, term above it), at any distance.
    """
    genes_of, below, totals = member.T.tocsr(), ancestors.T.tocsr(), population.count()
    levels, waiting = [], np.ones(member.shape[1], bool)
    while (ready := np.flatnonzero(waiting & ~(below @ waiting))).size:
        levels.append((ready, genes_of[ready], below[ready]))
        waiting[ready] = False
    tail = partial(hypergeometric_tail, known={})

    def score(genes: Integers) -> Floats:
        chosen = np.bincount(genes, minlength=member.shape[0])
        p_values, drawn = np.ones(member.shape[1]), population.count(genes)
        for terms, own, lower in levels:
            found = np.flatnonzero(p_values < ELIM_CUTOFF)
            left = own > (lower[:, found] @ genes_of[found]) if found.size else own
            p_values[terms] = tail(left @ chosen, np.diff(left.indptr), drawn[terms], totals[terms])
        return p_values

    return score


def smallest_by_chance(score: Scorer, clusters: Iterable[Integers]) -> Floats:
    """The best p-value of each of some random clusters.

    Parameters
    ----------
    score
        One of the tests.
    clusters
        The rows of each random cluster's genes.
    """
    return np.array([score(genes).min(initial=1) for genes in clusters])


def _counts(member: csr_array, genes: Integers) -> Integers:
    return np.bincount(member[genes].indices, minlength=member.shape[1])
