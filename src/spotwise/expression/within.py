"""Dye bias within one slide, by loess (Yang et al. 2002, doi:10.1093/nar/30.4.e15)."""

import logging
from collections.abc import Sequence

import numpy as np
import polars as pl

from spotwise.expression.loess import loess, weighted_median
from spotwise.expression.spatial import WINDOW, surface
from spotwise.model import Floats, Integers
from spotwise.settings.expression import NormalizeSettings

log = logging.getLogger(__name__)

_ITERATIONS = 4
"""Fits of a curve, as in limma. Each after the first gives less weight to genes that changed."""
MIN_BLOCK_SPOTS = 150
"""Usable spots that a block needs before `auto` gives it a curve of its own."""
MIN_WINDOW = 30
"""Spots under each point of a curve. A narrower window would follow the genes themselves."""
MIN_SPOTS = 5
"""With fewer, the median is one of the genes and says nothing of the dyes."""
_UNEVEN = 4
"""How many times the variance of chance a surface needs before `auto` subtracts it."""


def dye_bias(
    a: Floats, m: Floats, weights: Floats, spots: pl.DataFrame, settings: NormalizeSettings
) -> Floats:
    """The bias to subtract from each M.

    Parameters
    ----------
    a
        Each spot's mean log2 intensity.
    m
        Each spot's log2 of red over green.
    weights
        Each spot's weight in the fit, which may be 0.
    spots
        The spot table, for the blocks and positions.
    settings
        The method and its span.
    """
    usable = weights > 0
    count = int(usable.sum())
    if settings.within == "none":
        log.info("The ratios are not normalised, since `within` is `none`.")
        return np.zeros_like(m)
    if count < MIN_SPOTS:
        log.warning("No dye bias is removed, since %d usable spots are too few to fit it.", count)
        return np.zeros_like(m)
    if settings.within == "median" or count < MIN_WINDOW:
        why = "" if settings.within == "median" else ", too few for a loess curve"
        log.info("Subtracted the median of %d usable spots%s.", count, why)
        return np.full_like(m, weighted_median(m[usable], weights[usable]))

    def curve(rows: Integers, m: Floats) -> Floats:
        """Level beyond the fitted spots, where a slope would run wild."""
        fitted = rows[usable[rows]]
        span = max(settings.span, MIN_WINDOW / len(fitted))
        knots = loess(a[fitted], m[fitted], weights[fitted], span=span, iterations=_ITERATIONS)
        return np.asarray(np.interp(a[rows], *knots))

    blocks = spots["block"].to_numpy()
    order = np.argsort(blocks, kind="stable")
    tips = np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1)
    everywhere = np.arange(len(m))
    uneven = np.zeros_like(m)
    if settings.within in ("auto", "spatial"):
        uneven = _unevenness(m - curve(everywhere, m), weights, spots, tips, settings)
    even = m - uneven

    by_tip = settings.within in ("auto", "print_tip_loess")
    needed = MIN_BLOCK_SPOTS if settings.within == "auto" else MIN_WINDOW
    own = [rows for rows in tips if by_tip and usable[rows].sum() >= needed]
    bias = curve(everywhere, even) if len(own) < len(tips) else np.empty_like(m)
    for rows in own:
        bias[rows] = curve(rows, even)

    if len(own) == len(tips) > 1:
        log.info("Print-tip loess in all %d blocks, on %d usable spots.", len(tips), count)
    elif own and len(tips) > 1:
        message = "Print-tip loess in %d of %d blocks; global loess in those under %d usable spots."
        log.info(message, len(own), len(tips), needed)
    else:
        why = (
            ""
            if own or not by_tip
            else f"; no block has the {needed} that a curve of its own needs"
        )
        log.info("Global loess on %d usable spots%s.", count, why)
    return bias + uneven


def _unevenness(
    residuals: Floats,
    weights: Floats,
    spots: pl.DataFrame,
    tips: Sequence[Integers],
    settings: NormalizeSettings,
) -> Floats:
    """One surface for the slide if the spots' places are known, or else one for each block."""
    placed = all(c in spots and spots[c].is_finite().fill_null(False).all() for c in "xy")
    x, y = (spots[c].cast(pl.Float64).to_numpy() for c in ("xy" if placed else ("column", "row")))
    asked = settings.within == "spatial"
    levels, relief = np.zeros_like(residuals), np.zeros_like(residuals)
    for rows in [np.arange(len(x))] if placed else tips:
        fitted = rows[weights[rows] > 0]
        # A single row or column is a list, whose order may follow the genes' function or ratio.
        if len(fitted) >= (MIN_WINDOW if asked else WINDOW) and np.ptp(x[rows]) * np.ptp(y[rows]):
            levels[rows] = weighted_median(residuals[fitted], weights[fitted])
            centred = residuals[rows] - levels[rows]
            relief[rows] = surface(x[rows], y[rows], centred, weights[rows], _ITERATIONS)
    usable = weights > 0
    scatter = np.median(np.abs(residuals - levels - relief)[usable]) / 0.6745
    height = relief[usable].std()
    if height and (asked or height**2 > _UNEVEN * scatter**2 / WINDOW):
        log.info("The slide is uneven: subtracted a surface with an SD of %.2f in log2.", height)
        return relief + levels
    if asked:
        log.warning("No surface is fitted: it needs blocks with rows, columns and 30 usable spots.")
    return np.zeros_like(residuals)
