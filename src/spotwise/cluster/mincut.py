"""Recursive minimum cuts of a similarity graph, for HCS and CLICK.

A graph is a square matrix of weights with 0 on the diagonal. Positive weights are the edges, and
negative ones count against a part that holds both their ends.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from spotwise.compiled import kernel
from spotwise.model import Array, Booleans, Floats, Integers

BYTES_A_PAIR = 48
"""The weights, and at worst every pair as an edge in a sparse graph and its copy."""
_MIN_SIZE = 3
_EXACT = 60
"""A larger component first loses its vertices of low degree, which cuts would shed one by one."""
_MIN_DEGREE = 3


def cohesive_parts(
    weights: Array, vertices: Integers, margin: float, *, weigh_cut: bool
) -> list[Integers]:
    """Split a graph into parts in which every vertex is well connected.

    Parameters
    ----------
    weights
        The graph.
    vertices
        Those that are to be divided.
    margin
        Within a part, each vertex's weights must sum to more than this.
    weigh_cut
        Also require the weights across a part's minimum cut to sum to more than 0. That cut is
        sought only in small parts; in a large one it is taken to be a single vertex.
    """
    edges = csr_array((weights > 0)[vertices])
    parts, pending = [], [vertices] if len(vertices) else []
    row = np.zeros(len(weights), int)
    row[vertices] = np.arange(len(vertices))
    while pending:
        members = pending.pop()
        graph = edges[row[members]][:, members]
        _, components = connected_components(graph, directed=False)
        for component in np.flatnonzero(np.bincount(components) >= _MIN_SIZE):
            inside = np.flatnonzero(components == component)
            if len(inside) <= _EXACT:
                parts += _split(weights, members[inside], margin, weigh_cut)
                continue
            order = members[_peel(graph.indptr, graph.indices, inside)]
            size = max(_cohesive_head(weights, order, margin), _MIN_SIZE)
            core, rest = order[:size], np.sort(order[size:])
            parts += [core] if size > _EXACT else _split(weights, core, margin, weigh_cut)
            if len(rest):
                pending.append(rest)
    return parts


def _split(weights: Array, vertices: Integers, margin: float, weigh_cut: bool) -> list[Integers]:
    parts, pending = [], [vertices]
    while pending:
        members = pending.pop()
        if len(members) < _MIN_SIZE:
            continue
        within = weights[members[:, None], members].astype(float)
        side = minimum_cut(np.maximum(within, 0))
        holds = not weigh_cut or within[side][:, ~side].sum() > 0
        if holds and within.sum(axis=1).min() > margin:
            parts.append(members)
        else:
            pending += [members[side], members[~side]]
    return parts


def minimum_cut(weights: Floats) -> Booleans:
    """One side of the minimum cut, by Stoer and Wagner's method.

    Parameters
    ----------
    weights
        A graph with no negative weight. It is overwritten.
    """
    size = len(weights)
    owner, alive = np.arange(size), np.ones(size, bool)
    side, least = owner == 0, np.inf
    for left in range(size, 1, -1):
        attachment = np.where(alive, 0, -np.inf)
        before = last = 0
        for _ in range(left - 1):
            attachment[last] = -np.inf
            attachment += weights[last]
            before, last = last, int(attachment.argmax())
        if attachment[last] < least:
            side, least = owner == last, attachment[last]
        alive[last] = False
        weights[before] += weights[last]
        weights[:, before] = weights[before]
        owner[owner == last] = before
    return np.asarray(side)


# Compiled: with numpy, `hcs` takes 2.5 times as long on 6,178 x 77 values.
@kernel
def _peel(starts: Integers, ends: Integers, vertices: Integers) -> Integers:
    """Remove the vertex of lowest degree until none is left; return them, the last first.

    Those that go while the lowest degree is still below `_MIN_DEGREE` are left out.
    """
    place = np.zeros(len(starts), np.int64)
    order, degrees = vertices.copy(), np.empty(len(vertices), np.int32)
    for index, vertex in enumerate(vertices):
        place[vertex], degrees[index] = index, starts[vertex + 1] - starts[vertex]
    kept = 0
    for last in range(len(order) - 1, -1, -1):
        lowest = degrees[0]
        for index in range(last + 1):
            lowest = min(lowest, degrees[index])
        index = last
        while degrees[index] != lowest:
            index -= 1
        if not kept and lowest >= _MIN_DEGREE:
            kept = last + 1
        vertex = order[index]
        order[index], degrees[index], place[order[last]] = order[last], degrees[last], index
        order[last], place[vertex] = vertex, last
        for edge in range(starts[vertex], starts[vertex + 1]):
            degrees[place[ends[edge]]] -= 1
    return order[:kept]


def _cohesive_head(weights: Array, order: Integers, margin: float) -> int:
    """The most leading vertices among which each one's weights sum to more than `margin`."""
    sums, best = np.zeros(len(order)), 0
    for last in range(len(order)):
        if last > 4 * best + _EXACT:
            break
        row = weights[order[last], order[:last]]
        sums[:last] += row
        sums[last] = row.sum(dtype=float)
        if sums[: last + 1].min() > margin:
            best = last + 1
    return best
