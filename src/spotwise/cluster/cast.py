"""The cluster affinity search technique of Ben-Dor, Shamir and Yakhini (1999).

Similarities are taken less the threshold t, so that a gene's affinity to a cluster is at least t
times the cluster's size just when their sum is at least 0. A gene has no affinity to itself.
"""

import numpy as np

from spotwise.cluster.distances import check_pairwise_memory
from spotwise.cluster.mates import by_threshold, point_distances
from spotwise.model import Booleans, Floats, Integers, Partition
from spotwise.settings.cluster import ClusterSettings, Distance

_BYTES_A_PAIR = 20
_MAX_PASSES = 20


def partition(values: Floats, settings: ClusterSettings) -> Partition:
    """Cluster the rows by CAST.

    Parameters
    ----------
    values
        (genes, samples), with NaN where a value is missing.
    settings
        The method and its options.
    """
    check_pairwise_memory(len(values), _BYTES_A_PAIR, "cast")
    return by_threshold(values, settings, _cluster)


def _cluster(points: Floats, distance: Distance, limit: float) -> Integers:
    excess = point_distances(points, points, distance)
    np.subtract(limit, excess, out=excess)
    # Genes with no sample in common count as very unlike, but must not swamp a sum's digits.
    np.maximum(excess, -1e6 * max(limit, 1e-6), out=excess)
    np.fill_diagonal(excess, 0)
    labels = np.zeros(len(points), int)
    degrees = np.count_nonzero(excess > 0, axis=1)
    while degrees.max() > 0:
        seed = int(degrees.argmax())
        members = _grow(excess, seed, labels == 0)
        labels[members] = labels.max() + 1
        for member in members:
            degrees -= excess[member] > 0
        degrees[members] = degrees[seed] = 0
    return _improve(excess, labels)


def _grow(excess: Floats, seed: int, free: Booleans) -> Integers:
    """Add the free gene of highest affinity, or else remove the lowest, until neither applies."""
    inside = np.arange(len(excess)) == seed
    affinity = np.where(free, excess[seed].astype(float), -np.inf)
    # Every step raises the cluster's total, so only rounding could make this run out.
    for _ in range(10 * len(excess)):
        outside = np.where(inside, -np.inf, affinity)
        if outside[gene := outside.argmax()] >= 0:
            affinity += excess[gene]
        elif affinity[gene := np.where(inside, affinity, np.inf).argmin()] < 0:
            affinity -= excess[gene]
        else:
            break
        inside[gene] = not inside[gene]
    return np.flatnonzero(inside)


def _improve(excess: Floats, labels: Integers) -> Integers:
    """Move each gene to the cluster that it is most like on average, or to none if below t."""
    sizes = np.bincount(labels)
    sums = np.zeros((len(sizes), len(labels)))
    for gene in np.flatnonzero(labels):
        sums[labels[gene]] += excess[gene]
    passes, moved = 0, True
    while moved:
        passes, moved = passes + 1, False
        for gene in np.flatnonzero((labels > 0) | (sums[1:] >= 0).any(axis=0)):
            own = labels[gene]
            sizes[own] -= 1
            means = np.where(sizes > 0, sums[:, gene] / np.maximum(sizes, 1), -np.inf)
            means[0] = -1e-12
            best = int(means.argmax())
            if passes > _MAX_PASSES:  # moves can go round in a circle; removals cannot
                best = own if means[own] >= 0 else 0
            sizes[best] += 1
            if best != own:
                sums[own] -= excess[gene]
                sums[best] += excess[gene]
                labels[gene], moved = best, True
    return labels
