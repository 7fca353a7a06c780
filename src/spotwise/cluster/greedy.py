"""Progressive greedy k-means: each step makes the single move that lowers the cost most."""

import numpy as np

from spotwise.cluster.cityblock import cityblock
from spotwise.cluster.kmeans import best_fit
from spotwise.cluster.objective import Objective
from spotwise.model import Floats, Integers, Partition
from spotwise.settings.cluster import ClusterSettings

_ROUNDING = 1e-5


def partition(values: Floats, settings: ClusterSettings) -> Partition:
    """Improve Lloyd's solution by single moves, so that the result is never worse than it.

    Parameters
    ----------
    values
        (genes, samples), with NaN where a value is missing.
    settings
        The method and its options.
    """
    objective = Objective.of(values, settings.distance)
    fit = best_fit(objective, settings)
    labels, centres = fit.labels, fit.centres
    joining = np.empty((len(centres), len(labels)), np.float32)
    leaving = np.empty(len(labels), np.float32)
    changed = list(range(len(centres)))
    # Smaller savings are rounding errors, and chasing them need never end.
    least = _ROUNDING * (objective.squares + fit.cost / len(labels))
    while True:
        for label in changed:
            rows = np.flatnonzero(labels == label)
            centres[label] = objective.centre(rows, centres[label])
            joining[label], leaving[rows] = (
                _median_move_costs(objective, rows)
                if objective.distance == "manhattan"
                else _mean_move_costs(objective, rows, centres[label])
            )
            joining[label, rows] = np.inf
        savings = leaving - joining.min(axis=0)
        savings[savings <= least] = 0
        gene = savings.argmax()
        if not savings[gene]:
            return Partition(labels + 1)
        changed = [labels[gene], int(joining[:, gene].argmin())]
        labels[gene] = changed[1]


def _mean_move_costs(objective: Objective, rows: Integers, centre: Floats) -> tuple[Floats, Floats]:
    """What each point would add to a cluster's cost, and what each member's leaving would save.

    The mean moves too, hence the factors n / (n + 1) and n / (n - 1).
    """
    counts = objective.counts(rows)
    grown = counts / (counts + 1)
    squares = (objective.aligned(rows, centre) - centre) ** 2
    if objective.seen is None:
        joining = objective.costs(centre[None])[0] * grown[0]
    else:
        joining = ((objective.points - centre) ** 2 * objective.seen) @ grown
        squares *= objective.seen[rows]
    return joining, squares @ (counts / (counts - 1).clip(1))


def _median_move_costs(objective: Objective, rows: Integers) -> tuple[Floats, Floats]:
    """As `_mean_move_costs`, for medians.

    A point that joins adds its distance to the nearer middle value, and one that leaves saves its
    distance to the farther.
    """
    low, high = objective.middle_values(rows)
    both = cityblock(objective.with_gaps, np.stack([low, high]), False).mean(axis=1)
    widths = np.nan_to_num(high - low) / 2
    half = widths.sum() if objective.seen is None else objective.seen @ widths
    return both - half, (both + half)[rows]
