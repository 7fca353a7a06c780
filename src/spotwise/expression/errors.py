"""The error model of a single slide: the null distribution of M at each intensity.

Most genes are taken not to change, so the slide's own scatter gives that distribution.
"""

import numpy as np
from scipy.special import stdtr

from spotwise.model import Booleans, Floats

MIN_SPOTS = 30
"""Usable spots below which the scatter is not known well enough for P values."""

_SMALLEST_P = 1e-300
_BAND, _BANDS = 150, 25
_MEDIAN_SQUARE = 0.4549  # of a standard normal
_FREEDOMS = (5, 6, 8, 12, 20, 50, 200)
"""Heavier tails than these would explain away the genes that changed."""
_NULL_RANGE = 4
"""In robust SDs. What lies beyond may be real change, and does not shape the null."""


def error_model(a: Floats, m: Floats, se: Floats, usable: Booleans) -> tuple[Floats, Floats]:
    """Each spot's standard deviation if it is unchanged, and its two-sided P value.

    Parameters
    ----------
    a
        Each spot's mean log2 intensity.
    m
        Each spot's normalised log2 ratio.
    se
        The standard error of `m`, which may be NaN throughout.
    usable
        The spots that the model is fitted to.
    """
    if usable.sum() < MIN_SPOTS:
        return np.full_like(m, np.nan), np.full_like(m, np.nan)
    known = np.isfinite(se)
    # A spot of unknown precision must not seem better than the others.
    own = np.where(known, se, np.quantile(se[known], 0.9) if known.any() else 0) ** 2
    centres, extra = _extra_variance(a[usable], m[usable] ** 2, own[usable])
    sd = np.sqrt(own + np.interp(a, centres, extra)) + 0 * m
    z = np.abs(m) / sd
    scale, freedom = _fit_null_t(z[usable])
    # The scatter is itself an estimate, and a median uses about a third of its spots.
    freedom = 1 / (1 / freedom + 3 / usable.sum())
    return sd, np.maximum(2 * stdtr(freedom, -z / scale), _SMALLEST_P)


def _extra_variance(a: Floats, squares: Floats, own: Floats) -> tuple[Floats, Floats]:
    """In bands of intensity, the variance that the spots' own errors leave unexplained."""
    count = int(np.clip(len(a) // _BAND, 1, _BANDS))
    bands = np.array_split(np.argsort(a, kind="stable"), count)
    # Half of a band's spots exceed this, so half lie beyond the normal's median.
    unexplained = squares / _MEDIAN_SQUARE - own
    columns = np.stack([a, unexplained, own])
    centres, extra, typical = np.array([np.median(columns[:, band], axis=1) for band in bands]).T
    logs = np.log(np.maximum(extra, 0.1 * typical + 1e-6))
    logs[1:-1] = (logs[:-2] + 2 * logs[1:-1] + logs[2:]) / 4
    return centres, np.exp(logs)


def _fit_null_t(z: Floats) -> tuple[float, float]:
    """The scale and degrees of freedom of a Student's t, fitted to the body of `z` alone."""
    counts, edges = np.histogram(z, 70, (0, _NULL_RANGE))
    scales = np.geomspace(0.5, 1.5, 111)
    freedoms = np.array(_FREEDOMS)[:, None, None]
    t = (edges[1:] + edges[:-1]) / 2 / scales[:, None]
    density = (1 + t * t / freedoms) ** (-(freedoms + 1) / 2)
    likelihood = np.log(density / density.sum(axis=2, keepdims=True)) @ counts
    freedom, scale = np.unravel_index(likelihood.argmax(), likelihood.shape)
    return float(scales[scale]), _FREEDOMS[freedom]
