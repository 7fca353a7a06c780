"""Progressive greedy k-means: each step makes the single move that lowers the cost most."""

import numpy as np

from spotwise.cluster.cityblock import cityblock
from spotwise.cluster.cloud import Cloud
from spotwise.cluster.kmeans import best_fit
from spotwise.model import Floats, Integers, Partition
from spotwise.settings.cluster import ClusterSettings

_ROUNDING = 1e-5


def partition(values: Floats, settings: ClusterSettings) -> Partition:
    """Any partition may be the start. Lloyd's leaves few moves to make, and is never lost to."""
    cloud = Cloud.of(values, settings.distance)
    fit = best_fit(cloud, settings)
    labels, centres = fit.labels, fit.centres
    joining = np.empty((len(centres), len(labels)), np.float32)
    leaving = np.empty(len(labels), np.float32)
    changed = list(range(len(centres)))
    # Smaller savings are rounding errors, and chasing them need never end.
    least = _ROUNDING * (cloud.squares + fit.cost / len(labels))
    while True:
        for label in changed:
            rows = np.flatnonzero(labels == label)
            centres[label] = cloud.centre(rows, centres[label])
            joining[label], leaving[rows] = (
                _median_prices(cloud, rows)
                if cloud.distance == "manhattan"
                else _mean_prices(cloud, rows, centres[label])
            )
            joining[label, rows] = np.inf
        savings = leaving - joining.min(axis=0)
        savings[savings <= least] = 0
        gene = savings.argmax()
        if not savings[gene]:
            return Partition(labels + 1)
        changed = [labels[gene], int(joining[:, gene].argmin())]
        labels[gene] = changed[1]


def _mean_prices(cloud: Cloud, rows: Integers, centre: Floats) -> tuple[Floats, Floats]:
    """What each point would add to a cluster's cost, and what each member's leaving would save.

    The mean moves too, hence the factors n / (n + 1) and n / (n - 1).
    """
    counts = cloud.counts(rows)
    grown = counts / (counts + 1)
    squares = (cloud.facing(rows, centre) - centre) ** 2
    if cloud.seen is None:
        joining = cloud.costs(centre[None])[0] * grown[0]
    else:
        joining = ((cloud.points - centre) ** 2 * cloud.seen) @ grown
        squares *= cloud.seen[rows]
    return joining, squares @ (counts / (counts - 1).clip(1))


def _median_prices(cloud: Cloud, rows: Integers) -> tuple[Floats, Floats]:
    """A newcomer costs its distance to the nearer middle value; a leaver saves the farther."""
    low, high = cloud.middle(rows)
    both = cityblock(cloud.gappy, np.stack([low, high]), False).mean(axis=1)
    widths = np.nan_to_num(high - low) / 2
    half = widths.sum() if cloud.seen is None else cloud.seen @ widths
    return both - half, (both + half)[rows]
