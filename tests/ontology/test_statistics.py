from math import comb

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from spotwise.fdr import q_values
from spotwise.ontology.statistics import SMALLEST, hypergeometric_tail


@given(st.integers(1, 30_000), st.integers(0, 1000))
def test_tail_equals_the_exact_sum(background, seed):
    rng = np.random.default_rng(seed)
    cluster = int(rng.integers(1, min(background, 60) + 1))
    sizes = rng.integers(1, background + 1, 10)
    counts = rng.integers(
        np.maximum(cluster + sizes - background, 0), np.minimum(sizes, cluster) + 1
    )
    ways = [
        sum(comb(size, n) * comb(background - size, cluster - n) for n in range(count, cluster + 1))
        for count, size in zip(counts.tolist(), sizes.tolist(), strict=True)
    ]
    expected = np.clip([n / comb(background, cluster) for n in ways], SMALLEST, 1)
    known = {}
    for terms in (slice(5), slice(None)):
        found = hypergeometric_tail(counts[terms], sizes[terms], cluster, background, known)
        np.testing.assert_allclose(found, expected[terms], rtol=1e-8)


def test_an_overwhelming_result_is_not_zero():
    assert hypergeometric_tail(np.array([2000]), np.array([2000]), 2000, 20_000) == SMALLEST


def test_terms_without_hits_count_as_tests_and_missing_values_do_not():
    found = q_values(np.array([0.04, np.nan, 0.01, 1.0, 0.03]))
    np.testing.assert_allclose(found, [0.16 / 3, np.nan, 0.04, 1, 0.16 / 3])
    assert np.isnan(q_values(np.array([np.nan]))).all()
