"""Divisive hierarchical clustering: each cluster is split by 2-means, down to single genes."""

import numpy as np

from spotwise.cluster.cuts import cut_tree
from spotwise.cluster.distances import as_points
from spotwise.cluster.leaves import order_leaves
from spotwise.cluster.merges import by_height
from spotwise.model import Booleans, Floats, Partition
from spotwise.settings.cluster import ClusterSettings, Distance

_POWER_STEPS = 6
_MOST_STEPS = 30
_SIGNLESS_AXES = 12


def partition(values: Floats, settings: ClusterSettings) -> Partition:
    """Build the tree from the top down, and cut it.

    Parameters
    ----------
    values
        (genes, samples), with NaN where a value is missing.
    settings
        The method and its options.
    """
    merges = divide(values, settings.distance)
    return Partition(
        cut_tree(merges, values, settings), tree=order_leaves(merges, values, settings.distance)
    )


def divide(values: Floats, distance: Distance) -> Floats:
    """The linkage matrix. A split stands at Ward's distance between its halves, or at the height
    of a later split within them if that is greater.

    Parameters
    ----------
    values
        (genes, samples), with NaN where a value is missing.
    distance
        How two genes are compared.
    """
    n, points = len(values), as_points(values, distance)
    pairs, heights = np.empty((n - 1, 2), int), np.empty(n - 1)
    # Numbered downwards from the root, so that children come before their parents.
    last = n - 2
    waiting = [(last, np.arange(n))] if n > 1 else []
    while waiting:
        join, rows = waiting.pop()
        cloud = _without_sign(points[rows]) if distance == "absolute" else points[rows]
        cloud -= cloud.mean(axis=0)
        side = _split(cloud)
        if distance == "manhattan":
            side, gap = _around_medians(cloud, side)
        else:
            gap = np.sqrt(np.square(cloud[side].mean(axis=0) - cloud[~side].mean(axis=0)).sum())
        halves = rows[side], rows[~side]
        heights[join] = gap * np.sqrt(2 * len(halves[0]) * len(halves[1]) / len(rows))
        for index, half in enumerate(halves):
            if len(half) == 1:
                pairs[join, index] = half[0]
            else:
                last -= 1
                pairs[join, index] = n + last
                waiting.append((last, half))
    return by_height(pairs, heights)


def _without_sign(points: Floats) -> Floats:
    """Each row's outer product with itself, along the main axes: the same for its mirror image."""
    left, lengths, _ = np.linalg.svd(points, full_matrices=False)
    # Rounded, since the last digits depend on the thread count.
    places = (left * lengths)[:, :_SIGNLESS_AXES].round(9)
    return np.asarray(places[:, :, None] * places[:, None]).reshape(len(points), -1)


def _around_medians(cloud: Floats, side: Booleans) -> tuple[Booleans, float]:
    """2-medians from a first split, and the Manhattan distance between the medians."""
    for _ in range(_MOST_STEPS):
        first, second = np.median(cloud[side], axis=0), np.median(cloud[~side], axis=0)
        nearer = np.abs(cloud - first).sum(axis=1) < np.abs(cloud - second).sum(axis=1)
        if (nearer == side).all() or nearer.all() or not nearer.any():
            break
        side = nearer
    return side, float(np.abs(first - second).sum())


def _split(cloud: Floats) -> Booleans:
    """2-means on centred points, from the best cut across their first principal axis.

    Sums go through einsum, since those of BLAS depend on its thread count.
    """
    n = len(cloud)
    if n == 2 or (cloud == cloud[0]).all():
        return np.arange(n) < n // 2
    axis = cloud[np.einsum("ij,ij->i", cloud, cloud).argmax()]
    for _ in range(_POWER_STEPS):
        axis = np.einsum("i,ij->j", np.einsum("ij,j->i", cloud, axis / np.abs(axis).max()), cloud)
    side, counts = np.zeros(n, bool), np.arange(1, n)
    for _ in range(_MOST_STEPS):
        # The best of all cuts along the axis is never worse than Lloyd's, at the midpoint.
        places = np.einsum("ij,j->i", cloud, axis)
        order = np.argsort(-places, kind="stable")
        gains = np.cumsum(places[order[:-1]]) ** 2 / (counts * (n - counts))
        before, side = side, np.zeros(n, bool)
        side[order[: gains.argmax() + 1]] = True
        if (side == before).all():
            break
        axis = cloud[side].sum(axis=0)
    return side
