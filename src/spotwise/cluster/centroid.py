"""Centroid linkage as Eisen's Cluster does it, with no distance matrix.

A cluster's profile is, sample by sample, the mean of the values that its genes have, and clusters
are compared as genes are. A merge can bring clusters closer, so heights need not rise.
"""

import heapq

import numpy as np

from spotwise.cluster.distances import BY_LEVEL, BY_SHAPE, ranks
from spotwise.cluster.merges import as_merges
from spotwise.cluster.profiles import shapes, unit
from spotwise.compiled import kernel
from spotwise.model import Floats, Integers
from spotwise.settings.cluster import Distance

_EUCLIDEAN, _MANHATTAN, _UNCENTRED, _PEARSON, _ABSOLUTE = range(5)
_CODES = {
    "euclidean": _EUCLIDEAN,
    "manhattan": _MANHATTAN,
    "uncentred": _UNCENTRED,
    "pearson": _PEARSON,
    "spearman": _PEARSON,
    "absolute": _ABSOLUTE,
}


def centroid_merges(values: Floats, distance: Distance) -> Floats:
    """The linkage matrix of centroid linkage.

    Each cluster keeps its nearest among the older ones. If that has merged since, the distance is a
    lower bound, and the search is repeated only when no pair is known to be closer.

    Parameters
    ----------
    values
        (genes, samples), with NaN where a value is missing.
    distance
        How two genes are compared.
    """
    n = len(values)
    means, counts = np.array(values, order="C"), np.isfinite(values) * 1.0
    profiles = np.array(_prepared(values, distance), order="C")
    # Each slot's node and each node's slot, or -1 once it has merged.
    nodes, slots = np.arange(n), list(range(n))
    queue = [(-np.inf, node, node) for node in range(1, n)]
    pairs: list[tuple[int, int]] = []
    heights = []
    while len(pairs) < n - 1:
        height, node, other = heapq.heappop(queue)
        into, gone = slots[node], slots[other]
        if into < 0:
            continue
        if gone >= 0 and other != node:
            pairs.append((other, node))
            heights.append(height)
            both = [into, gone]
            sums, counts[into] = np.nansum(means[both] * counts[both], 0), counts[both].sum(0)
            means[into] = sums / np.where(counts[into] > 0, counts[into], np.nan)
            profiles[into] = _prepared(means[into][None], distance)[0]
            slots[node] = slots[other] = nodes[gone] = -1
            node = nodes[into] = len(slots)
            slots.append(into)
        height, other = _nearest_older(profiles, nodes, into, _CODES[distance])
        if other >= 0:
            heapq.heappush(queue, (height, node, other))
    found = np.array(heights)
    # Clusters with no sample in common are as far apart as any two.
    found[np.isinf(found)] = found[np.isfinite(found)].max(initial=0)
    return as_merges(np.array(pairs), found)


def _prepared(means: Floats, distance: Distance) -> Floats:
    """With the same distances, but no level or scale that would cost a correlation digits."""
    if distance in BY_LEVEL:
        return means
    rows = ranks(means) if distance == "spearman" else means
    rows = shapes(rows) if distance in BY_SHAPE else unit(np.nan_to_num(rows))
    return np.where(np.isnan(means), np.nan, rows)


# Compiled, with its two helpers: with numpy, centroid linkage takes 10 times as long on 1,500 x 77
# values.
@kernel
def _nearest_older(profiles: Floats, nodes: Integers, slot: int, code: int) -> tuple[float, int]:
    best, nearest = np.inf, -1
    for other in range(len(nodes)):
        if 0 <= nodes[other] < nodes[slot]:
            if code in (_EUCLIDEAN, _MANHATTAN):
                distance = _length(profiles, slot, other, code)
            else:
                distance = _dissimilarity(profiles, slot, other, code)
            if distance < best or nearest < 0:
                best, nearest = distance, nodes[other]
    return best, nearest


# One pair of `distances.cross_distances`, which would prepare every row again after each merge.
@kernel
def _length(profiles: Floats, a: int, b: int, code: int) -> float:
    columns = profiles.shape[1]
    count = total = 0.0
    for column in range(columns):
        step = abs(profiles[a, column] - profiles[b, column])
        shared = step == step
        step = step if shared else 0.0
        count += 1.0 if shared else 0.0
        total += step * step if code == _EUCLIDEAN else step
    if count == 0:
        return np.inf
    total *= columns / count
    return float(np.sqrt(total)) if code == _EUCLIDEAN else total


@kernel
def _dissimilarity(profiles: Floats, a: int, b: int, code: int) -> float:
    columns = profiles.shape[1]
    count = sum_x = sum_y = xx = yy = xy = 0.0
    for column in range(columns):
        x, y = profiles[a, column], profiles[b, column]
        shared = (x == x) & (y == y)
        x, y = x if shared else 0.0, y if shared else 0.0
        count += 1.0 if shared else 0.0
        sum_x, sum_y = sum_x + x, sum_y + y
        xx, yy, xy = xx + x * x, yy + y * y, xy + x * y
    if count < min(3, columns):
        return 1.0
    if code != _UNCENTRED:
        xx, yy = xx - sum_x * sum_x / count, yy - sum_y * sum_y / count
        xy -= sum_x * sum_y / count
    if xx <= 1e-12 or yy <= 1e-12:
        return 1.0
    correlation = float(xy / np.sqrt(xx * yy))
    return max(1 - (abs(correlation) if code == _ABSOLUTE else correlation), 0.0)
