"""Spatial normalisation: a smooth trend in the log ratios, from uneven hybridisation or washing."""

import numpy as np

from spotwise.expression.loess import weighted_median
from spotwise.model import Floats, Integers

_CELLS = 48
WINDOW = 150
"""Spots that, in effect, shape each point. Replicates printed side by side are few among them."""


def surface(x: Floats, y: Floats, values: Floats, weights: Floats, iterations: int) -> Floats:
    """A robust Gaussian-weighted mean at every spot.

    Parameters
    ----------
    x, y
        The spots' positions.
    values
        Their log ratios.
    weights
        Their weights. Spots of weight 0 are not fitted.
    iterations
        The number of robust fits.
    """
    fitted = weights > 0
    x, y = x - x.min(), y - y.min()
    extent = max(x.max(), y.max())
    if not fitted.any() or extent == 0:
        return np.zeros_like(values)
    area = max(x.max() * y.max(), extent**2 / fitted.sum())
    width = np.sqrt(WINDOW * area / fitted.sum() / (4 * np.pi))
    (columns, across), (rows, down) = _axis(x, width), _axis(y, width)
    cells = rows * _CELLS + columns

    def smooth(terms: Floats) -> Floats:
        sums = np.bincount(cells[fitted], terms, _CELLS**2).reshape(_CELLS, _CELLS)
        return np.asarray((down @ sums @ across).ravel()[cells])

    values, weights = values[fitted], weights[fitted]
    level = np.full(len(x), weighted_median(values, weights))
    for _ in range(iterations):
        residuals = np.abs(values - level[fitted])
        limit = 6 * weighted_median(residuals, weights) + 1e-9
        robust_weights = weights * np.maximum(1 - (residuals / limit) ** 2, 0) ** 2
        # One spot's worth of zero holds the surface down where spots are sparse.
        level = smooth(robust_weights * values) / (smooth(robust_weights) + weights.mean())
    return level


def _axis(places: Floats, width: float) -> tuple[Integers, Floats]:
    """Each spot's cell along one axis, and the kernel between cells."""
    step = places.max() / (_CELLS - 1) or 1.0
    centres = np.arange(_CELLS) * step
    kernel = np.exp(-(((centres[:, None] - centres) / width) ** 2) / 2)
    return np.rint(places / step).astype(np.int64), kernel
