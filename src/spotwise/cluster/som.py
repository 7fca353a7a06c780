"""Self-organising maps on a grid, trained gene by gene as in GeneCluster (Tamayo et al. 1999)."""

from math import isqrt

import numpy as np

from spotwise.cluster.objective import Objective
from spotwise.compiled import kernel
from spotwise.model import Floats, Integers, Partition
from spotwise.settings.cluster import ClusterSettings
from spotwise.threads import in_threads

_MAPS = 4
_STEPS_A_NODE = 500
_MIN_STEPS, _MAX_STEPS = 10_000, 100_000
_RATES = (0.1, 0.005)
_LAST_RADIUS = 0.3
"""Below 1 only the winner moves, so the last part of the training fits the nodes to their genes."""


def partition(values: Floats, settings: ClusterSettings) -> Partition:
    """A label is a node's place on the grid, row by row from 1. A node may stay empty.

    Parameters
    ----------
    values
        (genes, samples), with NaN where a value is missing.
    settings
        The method and its options.
    """
    objective = Objective.of(values, settings.distance)
    return Partition(objective.costs(fit_map(objective, settings)).argmin(axis=0) + 1)


def fit_map(objective: Objective, settings: ClusterSettings) -> Floats:
    """(nodes, columns): of several maps, the one that lies closest to the genes.

    Parameters
    ----------
    objective
        The points, and the cost to minimise.
    settings
        The method and its options.
    """
    k = settings.k or 1
    rows = settings.grid_rows or max(n for n in range(1, isqrt(k) + 1) if k % n == 0)
    places = np.column_stack(np.divmod(np.arange(k), k // rows))
    apart = np.linalg.norm(places[:, None] - places, axis=2)
    steps = min(max(_STEPS_A_NODE * k, _MIN_STEPS), _MAX_STEPS)
    rates = np.geomspace(*_RATES, steps).astype(np.float32)
    radii = np.geomspace(max(apart.max() / 2, 1.5), _LAST_RADIUS, steps)
    seen = np.ones_like(objective.points) if objective.seen is None else objective.seen
    kind = objective.distance == "absolute", objective.distance == "manhattan"

    def one_map(rng: np.random.Generator) -> Floats:
        nodes = objective.points[rng.choice(len(seen), k, replace=k > len(seen))]
        order = np.resize(rng.permutation(len(seen)), steps)
        _train(nodes, objective.points, seen, order, apart, rates, radii, *kind)
        return nodes

    maps = in_threads(one_map, np.random.default_rng(settings.seed).spawn(_MAPS))
    return min(maps, key=lambda nodes: objective.costs(nodes).min(axis=0).sum(dtype=float))


# Compiled: with numpy, `som` takes 11 times as long for 30 nodes on 6,178 x 77 values.
@kernel
def _train(
    nodes: Floats,
    points: Floats,
    seen: Floats,
    order: Integers,
    apart: Floats,
    rates: Floats,
    radii: Floats,
    unsigned: bool,
    manhattan: bool,
) -> None:
    """Move the node nearest each gene towards it, and with it all nodes within the radius."""
    columns = points.shape[1]
    for step, gene in enumerate(order):
        winner, least, sign = 0, np.inf, np.float32(1)
        for turn in range(2 if unsigned else 1):
            facing = np.float32(1 - 2 * turn)
            for node in range(len(nodes)):
                cost = np.float32(0)
                for column in range(columns):
                    gap = (facing * points[gene, column] - nodes[node, column]) * seen[gene, column]
                    cost += abs(gap) if manhattan else gap * gap
                if cost < least:
                    winner, least, sign = node, float(cost), facing
        rate = rates[step]
        for node in range(len(nodes)):
            if apart[winner, node] <= radii[step]:
                for column in range(columns):
                    gap = sign * points[gene, column] - nodes[node, column]
                    nodes[node, column] += rate * gap * seen[gene, column]
