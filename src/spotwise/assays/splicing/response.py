"""How far the background and saturation can shrink a probe's change. All levels are log2.

A probe reads its target plus a background. Saturation is the same thing upside down, since
1 / reading = 1 / target + 1 / ceiling. Either shrinks a change, and neither reverses one.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import median_abs_deviation

from spotwise.model import Booleans, Floats

CHANGED = 1.0
"""The least change of a gene in which a probe that lags can be told from noise."""

_LAGGING_SHARE = 0.2
_MIN_LAGGING = 5
_SPREADS = 2.5
_TINY = 1e-6


@dataclass(frozen=True)
class Response:
    background: float
    """About the highest that any probe has."""
    ceiling: float
    """About the lowest."""

    def headroom(self, low: Floats, high: Floats) -> Floats:
        """The least share, from 0 to 1, of a small change that a probe at these levels shows."""
        return _clear(low - self.background) * _clear(self.ceiling - high)

    def least(self, change: Floats, low: Floats, high: Floats) -> Floats:
        """What is sure to be left of a true change, in a probe that reads `low` and `high`."""
        left = _shrunk(_shrunk(np.abs(change), self.ceiling - low), high - self.background)
        return np.asarray(np.sign(change) * left)

    def most(self, change: Floats, middle: Floats) -> Floats:
        """The largest true change that can read as `change` about this level."""
        low, high = middle - np.abs(change) / 2, middle + np.abs(change) / 2
        hidden = np.log2(self.headroom(high, low) / self.headroom(low, high))
        return np.asarray(change + np.sign(change) * hidden)


def fit_response(case: Floats, control: Floats, gene_change: Floats) -> Response:
    """Find both limits from the probes that fail to follow a changed gene."""
    low, high = np.minimum(case, control), np.maximum(case, control)
    changed = np.abs(gene_change) >= CHANGED
    lags = lagging(case - control, gene_change)[changed]
    size, lower, upper = np.abs(gene_change[changed]), low[changed], high[changed]
    dim = lower + upper < low.min() + high.max()
    background = _limit(lower[dim], upper[dim], size[dim], lags[dim])
    ceiling = -_limit(-upper[~dim], -lower[~dim], size[~dim], lags[~dim])
    bottom, top = np.quantile(low, 0.01), np.quantile(high, 0.999)
    # Where whole genes are at a limit no probe lags, so the ends of the range are never trusted.
    margin = min(1, (top - bottom) / 10)
    return Response(max(background, float(bottom + margin)), min(ceiling, float(top - margin)))


def lagging(change: Floats, gene_change: Floats) -> Booleans:
    """The probes that show less than half of their gene's change."""
    return np.asarray(change * np.sign(gene_change) < np.abs(gene_change) / 2)


def _limit(low: Floats, high: Floats, change: Floats, lags: Booleans) -> float:
    """True events lag at every level, but rarely; near the background, lagging is common."""
    order = np.argsort(low)
    excess = np.concatenate([[0], np.cumsum(lags[order] - _LAGGING_SHARE)])
    zone = order[: excess.argmax()]
    zone = zone[lags[zone]]
    if len(zone) < _MIN_LAGGING:
        return -np.inf
    fold = 2 ** change[zone]
    implied = low[zone] + np.log2((fold - 2 ** (high - low)[zone]).clip(0.1) / (fold - 1))
    return float(np.median(implied) + _SPREADS * median_abs_deviation(implied, scale="normal"))


def _clear(distance: Floats) -> Floats:
    """The share of a reading that is not background, this far above it."""
    return np.asarray(np.maximum(1 - 2.0 ** -np.maximum(distance, 0), _TINY))


def _shrunk(change: Floats, distance: Floats) -> Floats:
    return np.asarray(-np.log2(1 - _clear(distance) * (1 - 2.0**-change)))
