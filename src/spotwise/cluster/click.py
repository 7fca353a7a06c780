"""CLICK (Sharan and Shamir 2000): kernels in a graph weighted by the odds that genes are mates."""

import numpy as np

from spotwise.cluster.distances import check_pairwise_memory
from spotwise.cluster.mates import Mates, by_mates, fingerprint, point_distances
from spotwise.cluster.mincut import BYTES_A_PAIR, cohesive_parts
from spotwise.model import Floats, Integers, Partition
from spotwise.settings.cluster import ClusterSettings, Distance
from spotwise.threads import chunks

_MIN_KERNEL = 5
_MERGE = 0.5
"""Clusters merge within this share of the distance at which a singleton is adopted."""


def partition(values: Floats, settings: ClusterSettings) -> Partition:
    """Cluster the rows by CLICK.

    Parameters
    ----------
    values
        (genes, samples), with NaN where a value is missing.
    settings
        The method and its options.
    """
    check_pairwise_memory(len(values), BYTES_A_PAIR, "click")
    return by_mates(values, settings, lambda rows, mates: _cluster(rows, settings.distance, mates))


def _cluster(points: Floats, distance: Distance, mates: Mates) -> Integers:
    weights = point_distances(points, points, distance)
    for part in chunks(len(points), 64):
        weights[part] = mates.log_odds(weights[part])
    weights[np.abs(weights) < 1e-3] = 0  # rounding could leave an edge one-way
    np.fill_diagonal(weights, 0)
    labels = np.zeros(len(points), int)
    while True:
        parts = cohesive_parts(weights, np.flatnonzero(labels == 0), 0, weigh_cut=True)
        if not (kernels := [part for part in parts if len(part) >= _MIN_KERNEL]):
            break
        for label, members in enumerate(kernels, labels.max() + 1):
            labels[members] = label
        _adopt(points, labels, distance, mates.limit)
    if labels.any():
        _merge(points, labels, distance, _MERGE * mates.limit)
        _adopt(points, labels, distance, mates.limit)
    return labels


def _fingerprints(points: Floats, labels: Integers, distance: Distance) -> tuple[Integers, Floats]:
    names = np.unique(labels[labels > 0])
    return names, np.array([fingerprint(points[labels == name], distance) for name in names])


def _adopt(points: Floats, labels: Integers, distance: Distance, limit: float) -> None:
    """Give each singleton to the cluster with the nearest fingerprint, if that is in reach."""
    if len(singletons := np.flatnonzero(labels == 0)):
        names, prints = _fingerprints(points, labels, distance)
        apart = point_distances(points[singletons], prints, distance)
        labels[singletons] = np.where(apart.min(axis=1) <= limit, names[apart.argmin(axis=1)], 0)


def _merge(points: Floats, labels: Integers, distance: Distance, limit: float) -> None:
    """Join the two clusters with the nearest fingerprints, while they are in reach."""
    names, prints = _fingerprints(points, labels, distance)
    apart, gone = point_distances(prints, prints, distance), np.zeros(len(names), bool)
    np.fill_diagonal(apart, np.inf)
    while apart.min() <= limit:
        kept, lost = divmod(int(apart.argmin()), len(names))
        labels[labels == names[lost]], gone[lost] = names[kept], True
        prints[kept] = fingerprint(points[labels == names[kept]], distance)
        row = np.where(gone, np.inf, point_distances(prints[[kept]], prints, distance)[0])
        apart[kept] = apart[:, kept] = row
        apart[lost] = apart[:, lost] = apart[kept, kept] = np.inf
