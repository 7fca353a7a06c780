"""Highly connected subgraphs (Hartuv and Shamir 2000), iterated, with singleton adoption.

A cluster of n genes stays connected unless more than n / 2 edges are cut. By Chartrand's theorem
that is so just when every gene has more than n / 2 neighbours in it. With a weight of 1 for an
edge and -1 for none, its weights then sum to more than 1.
"""

import numpy as np

from spotwise.cluster.distances import check_pairwise_memory
from spotwise.cluster.mates import by_threshold, point_distances
from spotwise.cluster.mincut import BYTES_A_PAIR, cohesive_parts
from spotwise.model import Floats, Integers, Partition
from spotwise.settings.cluster import ClusterSettings, Distance


def partition(values: Floats, settings: ClusterSettings) -> Partition:
    """Cluster the rows by HCS.

    Parameters
    ----------
    values
        (genes, samples), with NaN where a value is missing.
    settings
        The method and its options.
    """
    check_pairwise_memory(len(values), BYTES_A_PAIR, "hcs")
    return by_threshold(values, settings, _cluster)


def _cluster(points: Floats, distance: Distance, limit: float) -> Integers:
    alike = point_distances(points, points, distance) <= limit
    weights = (alike & alike.T).astype(np.int8) * 2 - 1  # rounding could leave an edge one-way
    np.fill_diagonal(weights, 0)
    labels = np.zeros(len(points), int)
    while parts := cohesive_parts(weights, np.flatnonzero(labels == 0), 1, weigh_cut=False):
        first = labels.max() + 1
        for label, members in enumerate(sorted(parts, key=len, reverse=True), first):
            labels[members] = label
        for label in range(first, labels.max() + 1):
            _adopt(weights, labels, label)
    return labels


def _adopt(weights: Integers, labels: Integers, label: int) -> None:
    """Take in singletons, the best connected first, if the cluster stays highly connected."""
    members = np.flatnonzero(labels == label)
    sums = weights[members].sum(axis=0)
    candidates = np.flatnonzero((labels == 0) & (sums > 1))
    for gene in candidates[np.argsort(-sums[candidates], kind="stable")]:
        if sums[gene] > 1 and (sums[members] + weights[gene, members]).min() > 1:
            labels[gene], members = label, np.append(members, gene)
            sums += weights[gene]
