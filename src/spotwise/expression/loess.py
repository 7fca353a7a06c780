"""Robust locally weighted regression (Cleveland 1979, doi:10.1080/01621459.1979.10481038)."""

import numpy as np

from spotwise.model import Floats

_ANCHORS = 48
_GROUPS = 600


def loess(
    x: Floats, y: Floats, weights: Floats, *, span: float, iterations: int
) -> tuple[Floats, Floats]:
    """Fit a curve, and return its knots and their heights for `np.interp`.

    Lines are fitted at a fixed number of knots. Neighbouring points share one kernel weight, but
    keep their own robustness weight, so the cost is linear in the number of points.

    Parameters
    ----------
    x, y
        The points, which are finite.
    weights
        A positive weight for each.
    span
        The share of the total weight in each local fit.
    iterations
        The number of fits. Each after the first gives less weight to outliers.
    """
    order = np.argsort(x, kind="stable")
    middle = x[order[len(x) // 2]]
    x, y, weights = x[order] - middle, y[order], weights[order]
    starts = np.unique(np.arange(_GROUPS) * len(x) // _GROUPS)
    mass = np.add.reduceat(weights, starts)
    centres = np.add.reduceat(weights * x, starts) / mass
    ranks = np.linspace(0, len(x) - 1, _ANCHORS).astype(int)
    knots = np.union1d(x[ranks], np.linspace(x[0], x[-1], _ANCHORS))
    kernel = _tricube(knots, centres, mass, span)
    terms = np.stack([np.ones_like(x), x, x * x, y, x * y])

    curve = np.full(len(knots), np.median(y))
    robust_weights = weights
    for iteration in range(1, iterations + 1):
        sums = np.add.reduceat(terms * robust_weights, starts, axis=1) @ kernel.T
        seen = sums[0] > 0
        mean_x, mean_xx, mean_y, mean_xy = sums[1:, seen] / sums[0, seen]
        spread = mean_xx - mean_x**2
        slope = (mean_xy - mean_x * mean_y) / np.where(spread > 1e-9, spread, np.inf)
        if seen.any():
            curve = np.interp(knots, knots[seen], mean_y + slope * (knots[seen] - mean_x))
        if iteration == iterations:
            break
        residuals = np.abs(y - np.interp(x, knots, curve))
        limit = 6 * weighted_median(residuals, weights)
        if limit < 1e-9:
            break
        robust_weights = weights * np.maximum(1 - (residuals / limit) ** 2, 0) ** 2
    return knots + middle, curve


def weighted_median(values: Floats, weights: Floats) -> float:
    """The value with half the weight on either side.

    Parameters
    ----------
    values
        Finite numbers.
    weights
        A positive weight for each.
    """
    if weights.min() == weights.max():
        return float(np.median(values))
    # As `np.quantile` with weights, whose overhead was a quarter of a slide's normalisation.
    order = values.argsort()
    below = weights[order].cumsum()
    return float(values[order[(below / below[-1]).searchsorted(0.5)]])


def _tricube(knots: Floats, centres: Floats, mass: Floats, span: float) -> Floats:
    """(knots, centres): each knot's window is the narrowest that holds `span` of the mass."""
    below = np.cumsum(mass)
    ends = np.searchsorted(below, below - mass + span * below[-1] * (1 - 1e-9))
    whole = ends < len(centres)
    left, right = centres[whole], centres[ends[whole]]
    radius = np.maximum(knots[:, None] - left, right - knots[:, None]).min(axis=1)
    # In place, since this is the largest array of a fit.
    distance = np.abs(knots[:, None] - centres)
    distance /= radius[:, None] + 1e-9
    np.minimum(distance, 1, out=distance)
    inside = 1 - distance * distance * distance
    kernel: Floats = inside * inside
    kernel *= inside
    return kernel
