"""The sequential k-means of Herwig et al. (1999), which opens and merges clusters as it goes."""

import numpy as np

from spotwise.cluster.cityblock import sum_of_gaps
from spotwise.cluster.distances import BY_LEVEL
from spotwise.cluster.mates import by_threshold, fingerprint, point_distances
from spotwise.compiled import kernel
from spotwise.model import Floats, Integers, Partition
from spotwise.settings.cluster import ClusterSettings, Distance
from spotwise.threads import chunks

_MERGE = 0.5
"""Centroids merge within this share of the distance at which a gene joins one."""


def partition(values: Floats, settings: ClusterSettings) -> Partition:
    """Cluster the rows by sequential k-means, taking them in a random order.

    Parameters
    ----------
    values
        (genes, samples), with NaN where a value is missing.
    settings
        The method and its options.
    """
    order = np.random.default_rng(settings.seed).permutation(len(values))
    labels = by_threshold(values[order], settings, _cluster).labels
    return Partition(labels[np.argsort(order)])


def _cluster(points: Floats, distance: Distance, limit: float) -> Integers:
    """One pass finds the centroids. Then every gene goes to the nearest, if that is in reach."""
    kind = distance in BY_LEVEL, distance == "manhattan", distance == "absolute"
    groups = _one_pass(points, limit, *kind)
    labels = np.zeros(len(points), int)
    if len(shared := np.flatnonzero(np.bincount(groups) > 1)):
        centroids = np.array([fingerprint(points[groups == group], distance) for group in shared])
        for part in chunks(len(points), 1024):
            apart = point_distances(points[part], centroids, distance)
            labels[part] = np.where(apart.min(axis=1) <= limit, apart.argmin(axis=1) + 1, 0)
    return np.where(np.bincount(labels)[labels] > 1, labels, 0)


# Compiled, with `_apart`: with numpy, `herwig` takes 1.4 (correlation) to 2.3 (Euclidean) times as
# long on 6,178 x 77 values.
@kernel
def _one_pass(
    points: Floats, limit: float, level: bool, manhattan: bool, unsigned: bool
) -> Integers:
    """Each gene opens a cluster, which merges into its nearest while that is close enough."""
    centroids, sums = points.copy(), np.where(np.isnan(points), np.float32(0), points)
    counts = np.isfinite(points).astype(np.float32)
    parents, alive, count = np.arange(len(points)), np.empty(len(points), np.int64), 0
    for gene in range(len(points)):
        own, reach = gene, limit
        while True:
            nearest, least = -1, reach
            for place in range(count):
                apart = _apart(centroids, own, alive[place], level, manhattan, unsigned)
                if apart <= least:
                    nearest, least = place, apart
            if nearest < 0:
                break
            other, count = alive[nearest], count - 1
            alive[nearest] = alive[count]
            opposite = unsigned and (sums[own] * sums[other]).sum() < 0
            sums[other] += -sums[own] if opposite else sums[own]
            counts[other] += counts[own]
            centroids[other] = sums[other] / counts[other]
            if not level:
                centroids[other] /= np.sqrt((centroids[other] ** 2).sum())
            parents[own] = other
            own, reach = other, _MERGE * limit
        alive[count] = own
        count += 1
    for gene in range(len(points)):
        while parents[gene] != parents[parents[gene]]:
            parents[gene] = parents[parents[gene]]
    return parents


@kernel
def _apart(rows: Floats, a: int, b: int, level: bool, manhattan: bool, unsigned: bool) -> float:
    """`mates.point_distances` for one pair."""
    if not level:
        total = np.float32(0)
        for column in range(rows.shape[1]):
            total += rows[a, column] * rows[b, column]
        return float(1 - (abs(total) if unsigned else total))
    length, shared = sum_of_gaps(rows, a, rows, b, not manhattan)
    scaled = length * rows.shape[1] / shared
    return float(scaled if manhattan else np.sqrt(scaled))
