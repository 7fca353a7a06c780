"""SciPy's linkage matrix: row i joins two nodes into node n + i, as `left right height size`."""

import numpy as np

from spotwise.model import Floats, Integers


def children(merges: Floats) -> list[list[int]]:
    """The two nodes that each merge joins.

    Parameters
    ----------
    merges
        SciPy's linkage matrix.
    """
    return list(merges[:, :2].astype(int).tolist())


def as_merges(pairs: Integers, heights: Floats) -> Floats:
    """The linkage matrix of some merges, in their given order.

    Parameters
    ----------
    pairs
        (merges, 2): the nodes that are joined. Every merge comes after those of its children.
    heights
        The height of each merge.
    """
    sizes = [1] * (len(pairs) + 1)
    for left, right in pairs.tolist():
        sizes.append(sizes[left] + sizes[right])
    return np.column_stack([np.sort(pairs, axis=1), heights, sizes[len(pairs) + 1 :]])


def _highest_below(pairs: Integers, heights: Floats) -> Floats:
    """Each join's height, raised to that of the highest join under it."""
    tops = [0.0] * (len(pairs) + 1)
    for (left, right), height in zip(pairs.tolist(), heights.tolist(), strict=True):
        tops.append(max(height, tops[left], tops[right]))
    return np.array(tops[len(pairs) + 1 :])


def by_height(pairs: Integers, heights: Floats) -> Floats:
    """As `as_merges`, renumbered from the lowest join to the highest.

    Parameters
    ----------
    pairs
        (merges, 2): the nodes that are joined. Every merge comes after those of its children.
    heights
        The height of each merge.
    """
    n, heights = len(pairs) + 1, _highest_below(pairs, heights)
    order = np.argsort(heights, kind="stable")
    numbers = np.arange(2 * n - 1)
    numbers[n + order] = np.arange(n, 2 * n - 1)
    return as_merges(numbers[pairs[order]], heights[order])
