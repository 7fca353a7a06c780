"""k-means, greedy k-means and self-organising maps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spotwise.cluster import greedy, kmeans, som
from spotwise.cluster.compare import adjusted_rand
from spotwise.cluster.distances import as_points
from spotwise.cluster.objective import Objective
from spotwise.settings.cluster import ClusterSettings
from spotwise.simulate.matrix import planted_matrix

METHODS = {"kmeans": kmeans, "greedy_kmeans": greedy, "som": som}
DISTANCES = ["pearson", "uncentred", "absolute", "spearman", "euclidean", "manhattan"]


def cluster(method, values, **settings):
    return METHODS[method].partition(values, ClusterSettings(method=method, **settings)).labels


def cost(points, labels, distance):
    total = 0
    for label in np.unique(labels):
        rows = np.ma.masked_invalid(points[labels == label])
        if distance == "manhattan":
            total += np.abs(rows - np.ma.median(rows, axis=0)).sum()
        else:
            total += ((rows - rows.mean(axis=0)) ** 2).sum()
    return total


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("method", METHODS)
def test_planted_clusters_with_gaps_are_recovered(method, distance):
    values, truth = planted_matrix(30, sizes=(30, 40, 50, 60), scattered="none", missing=0.1)
    if distance == "absolute":
        values[::2] *= -1
    assert adjusted_rand(truth, cluster(method, values, k=4, distance=distance)) > 0.95


@given(st.integers(0, 999), st.integers(1, 9))
def test_lloyd_leaves_each_gene_at_its_nearest_mean(seed, k):
    values = np.random.default_rng(seed).normal(size=(80, 5))
    labels, points = cluster("kmeans", values, k=k), as_points(values, "pearson")
    means = np.array([points[labels == label].mean(axis=0) for label in range(1, k + 1)])
    assert np.array_equal(((points[:, None] - means) ** 2).sum(axis=2).argmin(axis=1) + 1, labels)


@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("distance", ["pearson", "euclidean", "manhattan"])
def test_no_single_move_improves_on_greedy(distance, missing):
    rng = np.random.default_rng(1)
    values = np.where(rng.random((36, 20)) < missing, np.nan, rng.normal(size=(36, 20)))
    points = as_points(values, distance) if distance == "pearson" else values
    labels = cluster("greedy_kmeans", values, k=4, distance=distance)
    least = cost(points, labels, distance)
    assert least < cost(points, cluster("kmeans", values, k=4, distance=distance), distance)
    for gene, label in np.ndindex(36, 4):
        moved = np.where(np.arange(36) == gene, label + 1, labels)
        assert cost(points, moved, distance) > least * (1 - 1e-5)


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("method", ["kmeans", "greedy_kmeans"])
def test_identical_genes_stay_together(method, distance):
    values = np.tile([[1.0, 2, 4, 3], [5, 1, 2, 7]], (5, 1))
    assert adjusted_rand(np.tile([1, 2], 5), cluster(method, values, k=4, distance=distance)) == 1


@pytest.mark.parametrize("method", METHODS)
def test_a_gap_is_not_read_as_the_genes_mean(method):
    values = np.array([[0.0, 0, 90]] * 5 + [[1, 1, 0]] * 5 + [[0, 0, np.nan]]) + 1e9
    labels = cluster(method, values, k=2, distance="euclidean")
    assert labels[-1] == labels[0] != labels[5]


def test_a_map_of_a_sheet_puts_each_node_beside_its_neighbours():
    sheet = np.random.default_rng(0).uniform(size=(2000, 2)) * [3, 5]
    settings = ClusterSettings(method="som", k=15, grid_rows=3, distance="euclidean")
    grid = som.fit_map(Objective.of(sheet, "euclidean"), settings).reshape(3, 5, 2)
    for axis in (0, 1):
        assert len(np.unique(np.sign(np.diff(grid[..., axis], axis=axis)))) == 1
