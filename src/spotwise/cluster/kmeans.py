"""Lloyd's k-means, the best of several k-means++ starts."""

from dataclasses import dataclass

import numpy as np

from spotwise.cluster.objective import Objective
from spotwise.model import Floats, Integers, Partition
from spotwise.settings.cluster import ClusterSettings

_STARTS = 10
_MAX_ROUNDS = 300
_SETTLED = 1e-4
"""Starts are compared once a round saves less than this share of the cost."""
_ROUNDING = 1e-6


@dataclass(frozen=True)
class KMeansFit:
    labels: Integers
    """From 0."""
    centres: Floats
    cost: float


def partition(values: Floats, settings: ClusterSettings) -> Partition:
    """Cluster the rows by k-means.

    Parameters
    ----------
    values
        (genes, samples), with NaN where a value is missing.
    settings
        The method and its options.
    """
    return Partition(best_fit(Objective.of(values, settings.distance), settings).labels + 1)


def best_fit(objective: Objective, settings: ClusterSettings) -> KMeansFit:
    """The best of several runs. It has fewer than k clusters only if fewer than k points differ.

    Parameters
    ----------
    objective
        The points, and the cost to minimise.
    settings
        The method and its options.
    """
    rng = np.random.default_rng(settings.seed)
    fits = (
        _lloyd(objective, _seeds(objective, settings.k or 1, rng), _SETTLED) for _ in range(_STARTS)
    )
    return _lloyd(objective, min(fits, key=lambda fit: fit.cost).centres, -np.inf)


def _seeds(objective: Objective, k: int, rng: np.random.Generator) -> Floats:
    """Greedy k-means++: draw a few points in proportion to their cost, and keep the best."""
    chosen = [int(rng.integers(len(objective.points)))]
    costs = objective.costs(objective.points[chosen])[0]
    while len(chosen) < k:
        odds = np.where(costs > _ROUNDING * objective.squares, costs, 0).astype(float)
        odds[chosen] = 0
        if not odds.any():
            break
        drawn = rng.choice(len(odds), 2 + int(np.log(k)), p=odds / odds.sum())
        trials = np.minimum(objective.costs(objective.points[drawn]), costs)
        best = trials.sum(axis=1, dtype=float).argmin()
        chosen.append(int(drawn[best]))
        costs = trials[best]
    return objective.points[chosen]


def _lloyd(objective: Objective, centres: Floats, tolerance: float) -> KMeansFit:
    """Only the clusters that gained or lost a point are worked out again."""
    centres, costs = centres.copy(), objective.costs(centres)
    labels, cost = np.full(len(objective.points), -1), np.inf
    for _ in range(_MAX_ROUNDS):
        before, labels = labels, costs.argmin(axis=0)
        own = costs[labels, np.arange(len(labels))]
        sizes = np.bincount(labels, minlength=len(centres))
        for empty in np.flatnonzero(sizes == 0):
            farthest = np.where(sizes[labels] > 1, own, -np.inf).argmax()
            sizes[labels[farthest]] -= 1
            labels[farthest] = empty
        previous, cost = cost, float(own.sum(dtype=float))
        moved = labels != before
        if not moved.any() or previous - cost < tolerance * max(cost, _ROUNDING):
            break
        changed = np.union1d(labels[moved], before[moved & (before >= 0)])
        for label in changed:
            centres[label] = objective.centre(np.flatnonzero(labels == label), centres[label])
        costs[changed] = objective.costs(centres[changed])
    return KMeansFit(labels, centres, cost)
