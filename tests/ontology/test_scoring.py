from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from spotwise.ontology.graph import with_ancestors
from spotwise.ontology.population import Population
from spotwise.ontology.redundancy import representatives
from spotwise.ontology.scoring import classic, elim, parent_child, smallest_by_chance
from spotwise.ontology.statistics import westfall_young

GENES, TERMS = 60, 14
UNANNOTATED = [*range(GENES, GENES + 20)]
POPULATION = Population(np.arange(GENES + 20)[:, None] < GENES, np.zeros(TERMS, int))


def tail(term, cluster, pool):
    drawn, rest = len(cluster & pool), len(pool - term)
    counts = range(len(term & cluster), drawn + 1)
    ways = sum(comb(len(term), count) * comb(rest, drawn - count) for count in counts)
    return ways / comb(len(pool), drawn)


def example(seed):
    """A random graph whose parents come before their children, and a cluster rich in two terms."""
    random = np.random.default_rng(seed)
    parents = np.tril(random.random((TERMS, TERMS)) < 0.2, -1)
    direct = (random.random((GENES + 20, TERMS)) < 0.08) & POPULATION.annotated
    genes = [set(np.flatnonzero(column)) for column in direct.T]
    above = [set(np.flatnonzero(row)) for row in parents]
    for term in range(TERMS):
        above[term] = above[term].union(*(above[parent] for parent in above[term]))
        for ancestor in above[term]:
            genes[ancestor] |= genes[term]
    cluster = genes[-1] | genes[-4] | {0, 1}
    return (
        csr_array(parents),
        with_ancestors(csr_array(direct), csr_array(parents)),
        genes,
        above,
        cluster,
    )


@given(st.integers(0, 1000))
def test_elim_equals_the_papers_loop(seed):
    parents, member, genes, above, cluster = example(seed)
    marked, expected = [set() for _ in genes], np.ones(TERMS)
    for term in reversed(range(TERMS)):
        expected[term] = tail(genes[term] - marked[term], cluster, set(range(GENES)))
        if expected[term] < 0.01:
            for ancestor in above[term]:
                marked[ancestor] |= genes[term]
    found = elim(member, POPULATION, with_ancestors(parents, parents))(
        np.array([*cluster, *UNANNOTATED[:5]])
    )
    np.testing.assert_allclose(found, expected, rtol=1e-9)


@given(st.integers(0, 1000))
def test_parent_child_equals_the_papers_formula(seed):
    parents, member, genes, _, cluster = example(seed)
    pools = [set().union(*(genes[n] for n in np.flatnonzero(row))) for row in parents.toarray()]
    expected = [
        tail(term, cluster, pool or set(range(GENES)))
        for term, pool in zip(genes, pools, strict=True)
    ]
    found = parent_child(member, POPULATION, member @ parents.T)(
        np.array([*cluster, *UNANNOTATED[:5]])
    )
    np.testing.assert_allclose(found, expected, rtol=1e-9)


def test_permutation_approaches_the_share_of_all_clusters_that_do_as_well():
    population = Population(np.ones((9, 1), bool), np.zeros(6, int))
    score = classic(csr_array(np.random.default_rng(1).random((9, 6)) < 0.4), population)

    def by_chance(draws, seed):
        return smallest_by_chance(score, population.clusters_like(np.arange(3), draws, seed))

    best = np.array([score(np.array(genes)).min() for genes in combinations(range(9), 3)])
    levels = np.unique(best)
    exact = [(best <= level * 1.000001).mean() for level in levels]
    null = by_chance(1000, seed=0)
    assert westfall_young(levels, null) == pytest.approx(exact, abs=0.05)
    assert westfall_young(np.array([1e-30]), null) == pytest.approx(1 / 1001)
    assert np.array_equal(null[:20], by_chance(20, seed=0))
    assert not np.array_equal(null[:20], by_chance(20, seed=1))


@given(st.integers(0, 1000))
def test_random_clusters_are_annotated_as_the_real_one_is(seed):
    population = Population(np.random.default_rng(seed).random((40, 3)) < 0.5, np.arange(3))
    for genes in population.clusters_like(np.arange(12), 3, seed):
        assert len(set(genes)) == 12
        assert population.count(genes).tolist() == population.count(np.arange(12)).tolist()


def test_alike_terms_join_the_better_one_but_a_vast_term_swallows_no_specific_one():
    spans = [(0, 100), (0, 10), (0, 90), (2, 11), (50, 55), (0, 10)]
    hits = csr_array(np.array([[a <= gene < b for gene in range(100)] for a, b in spans]))
    assert representatives(hits).tolist() == [0, 1, 0, 1, 4, 1]
