"""Distances, quality and agreement, against their definitions and other libraries."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import rankdata
from sklearn.metrics import adjusted_rand_score, silhouette_score

from spotwise.cluster.compare import adjusted_rand, jaccard, minkowski
from spotwise.cluster.distances import check_pairwise_memory, pairwise, ranks
from spotwise.cluster.quality import cluster_quality
from spotwise.errors import SpotwiseError


@pytest.mark.parametrize("gaps", [0, 2])
@pytest.mark.parametrize(
    ("distance", "metric", "power"),
    [
        ("pearson", "correlation", 0),
        ("absolute", lambda x, y: 1 - abs(np.corrcoef(x, y)[0, 1]), 0),
        ("uncentred", "cosine", 0),
        ("euclidean", "euclidean", 0.5),
        ("manhattan", "cityblock", 1),
    ],
)
def test_pairs_are_compared_where_both_have_values(distance, metric, power, gaps):
    values = np.random.default_rng(0).normal(5, size=(2, 8))
    values[range(gaps), range(gaps)] = np.nan
    expected = pdist(values[:, gaps:], metric) * (8 / (8 - gaps)) ** power
    np.testing.assert_allclose(pairwise(values, distance), expected)


def test_spearman_correlates_ranks_with_ties():
    values = np.random.default_rng(0).integers(5, size=(30, 12)).astype(float)
    expected = pdist(rankdata(values, axis=1), "correlation")
    np.testing.assert_allclose(pairwise(values, "spearman"), expected)
    values[values == 3] = np.nan
    np.testing.assert_array_equal(ranks(values), rankdata(values, axis=1, nan_policy="omit"))


def test_too_many_pairs_are_refused_with_a_way_out():
    with pytest.raises(SpotwiseError, match=r"40\.0 GB .* use method auto"):
        check_pairwise_memory(100_000, 8, "cast")


def test_quality_follows_its_definitions():
    values = np.random.default_rng(0).normal(size=(12, 6))
    labels = np.repeat([1, 2, 3, 0], [5, 4, 1, 2])
    scores = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)
    means = [scores[labels == n].mean(axis=0) for n in (1, 2, 3)]
    own = [np.corrcoef(values[n], means[labels[n] - 1])[0, 1] for n in range(10)]
    point_distances = np.corrcoef(means)[[0, 0, 1], [1, 2, 2]]
    assert cluster_quality(values, labels, np.array([0, 1, 0.5, 0])).table.row(-1)[
        2:
    ] == pytest.approx(
        (
            *(
                np.mean(own),
                min(own),
                np.average(point_distances, weights=[20, 5, 4]),
                max(point_distances),
            ),
            silhouette_score(values[:10], labels[:10], metric="correlation"),
            0.7,
        )
    )


@pytest.mark.parametrize("seed", range(3))
def test_agreement_counts_each_zero_as_its_own_cluster(seed):
    a, b = np.random.default_rng(seed).integers(4, size=(2, 40))
    apart = [np.where(labels, labels, -np.arange(1, 41)) for labels in (a, b)]
    x, y = (pdist(labels[:, None]) == 0 for labels in apart)
    assert adjusted_rand(a, b) == pytest.approx(adjusted_rand_score(*apart))
    assert jaccard(a, b) == pytest.approx((x & y).sum() / (x | y).sum())
    assert minkowski(a, b) == pytest.approx(((x ^ y).sum() / x.sum()) ** 0.5)
