"""Leaf ordering: flip the branches of a dendrogram so that similar genes lie side by side."""

import numpy as np
from scipy.cluster.hierarchy import leaves_list
from scipy.spatial.distance import squareform

from spotwise.cluster.distances import as_points, pairwise
from spotwise.cluster.merges import children
from spotwise.model import Floats, Integers, Tree
from spotwise.settings.cluster import Distance

MOST_OPTIMAL = 1000
"""The optimal order takes cubic time: under a second for this many leaves."""


def order_leaves(merges: Floats, values: Floats, distance: Distance) -> Tree:
    """The tree with its branches turned, so that each merge's first child is drawn first.

    Parameters
    ----------
    merges
        SciPy's linkage matrix.
    values
        (genes, samples), with NaN where a value is missing.
    distance
        How two genes are compared.
    """
    if len(values) < 3:
        order: Integers = np.arange(len(values))
    elif len(values) <= MOST_OPTIMAL:
        order = optimal_order(merges, pairwise(values, distance))
    else:
        order = closest_ends_order(merges, values, distance)
    places = np.argsort(order).tolist()
    turned = []
    for left, right in children(merges):
        turned.append(places[left] > places[right])
        places.append(places[left])
    merges = merges.copy()
    merges[turned, :2] = merges[turned, 1::-1]
    return Tree(merges, order)


def closest_ends_order(merges: Floats, values: Floats, distance: Distance) -> Integers:
    """At each merge the two most alike end leaves meet (Gruvaeus and Wainer 1972).

    Parameters
    ----------
    merges
        SciPy's linkage matrix.
    values
        (genes, samples), with NaN where a value is missing.
    distance
        How two genes are compared.
    """
    points, pairs = as_points(values, distance), children(merges)
    ends = [(leaf, leaf) for leaf in range(len(points))]
    turned = [False] * (2 * len(points) - 1)
    for left, right in pairs:
        four = points.take((*ends[left], *ends[right]), axis=0)
        if distance == "absolute":
            gaps = -np.abs(four[:2] @ four[2:].T)
        else:
            steps = four[:2, None] - four[2:]
            gaps = (np.abs(steps) if distance == "manhattan" else steps * steps).sum(axis=2)
        inner_left, inner_right = divmod(int(gaps.argmin()), 2)
        turned[left], turned[right] = inner_left == 0, inner_right == 1
        ends.append((ends[left][1 - inner_left], ends[right][1 - inner_right]))
    return _walk(pairs, turned)


def optimal_order(merges: Floats, condensed: Floats) -> Integers:
    """The order with the least sum of distances between neighbours (Bar-Joseph et al. 2001).

    SciPy's `optimal_leaf_ordering` misses that least sum, by 5% on 1,000 random rows.

    Parameters
    ----------
    merges
        SciPy's linkage matrix.
    condensed
        The distances between the leaves, as `pairwise` gives them.
    """
    n, pairs, leaves = len(merges) + 1, children(merges), leaves_list(merges)
    # In the order of `leaves`, every branch is a slice.
    distances = squareform(condensed)[np.ix_(leaves, leaves)]
    spans = [slice(place, place + 1) for place in np.argsort(leaves).tolist()]
    # The shortest path from one leaf to another through all of the least branch that holds both.
    paths = np.zeros((n, n))

    def ways(node: int) -> list[tuple[slice, slice]]:
        """A path through a branch starts in one child and ends in the other."""
        if node < n:
            return [(spans[node], spans[node])]
        first, second = (spans[child] for child in pairs[node - n])
        return [(first, second), (second, first)]

    for left, right in pairs:
        a, b = spans[left], spans[right]
        spans.append(slice(a.start, b.stop))
        for start, end in ways(left):
            paths[start, b] = _min_plus(paths[start, end], distances[end, b])
        onward = [_min_plus(paths[a, start], paths[start, end]) for start, end in ways(right)]
        paths[a, b] = np.hstack(onward[::-1])
        paths[b, a] = paths[a, b].T

    def far_side(node: int, leaf: int) -> slice:
        return next(end for start, end in ways(node) if start.start <= leaf < start.stop)

    def least(costs: Floats, rows: slice, columns: slice) -> tuple[int, int]:
        row, column = divmod(int(costs.argmin()), costs.shape[1])
        return rows.start + row, columns.start + column

    a, b = ways(2 * n - 2)[0]
    order, waiting = [], [(2 * n - 2, *least(paths[a, b], a, b))]
    while waiting:
        node, first, last = waiting.pop()
        if node < n:
            order.append(node)
            continue
        left, right = pairs[node - n][:: 1 if first < last else -1]
        a, b = far_side(left, first), far_side(right, last)
        before, after = least(paths[first, a][:, None] + distances[a, b] + paths[b, last], a, b)
        waiting += [(right, after, last), (left, first, before)]
    return np.array(order)


def _min_plus(first: Floats, second: Floats) -> Floats:
    """The matrix product with min for sum and sum for product."""
    if len(first) > second.shape[1]:
        return _min_plus(second.T, first.T).T
    return np.array([(row[:, None] + second).min(axis=0) for row in first])


def _walk(pairs: list[list[int]], turned: list[bool]) -> Integers:
    n = len(pairs) + 1
    order, waiting = [], [(2 * n - 2, False)]
    while waiting:
        node, backwards = waiting.pop()
        if node < n:
            order.append(node)
        else:
            backwards ^= turned[node]
            waiting += [(child, backwards) for child in pairs[node - n][:: 1 if backwards else -1]]
    return np.array(order)
