"""Overestimated local background, which is brighter than what lies under the spots.

Printed DNA can keep dye off the glass, so that a spot with no signal is darker than its
surroundings. Subtracting those takes too much from every spot, and inflates the ratios.
"""

import logging
from dataclasses import dataclass

import numpy as np
import polars as pl

from spotwise.model import Booleans, Floats

log = logging.getLogger(__name__)

_BLANK = r"(?i)negative|neg[\W_]*(ctrl|control)|blank|buffer|ssc|dmso|water|h2o"
_FEWEST_BLANKS = 10
_FEWEST_SPOTS = 300
_EDGE = (0.0025, 0.01, 0.02)
"""Quantiles of the spots: the middle one is their floor, and the outer two show how sharp it is."""
_SHARP = 5
"""The floor's depth over its width. Normal noise about a right background gives at most 3.1."""
_SLOPES = np.linspace(1, 0, 11)
"""The shares of the local background's variation that may also lie under the spots."""
_DARK = 0.05
"""The quantile of the foregrounds that shows which of those shares holds."""


@dataclass(frozen=True)
class _Floor:
    excess: Floats
    """For each spot, how much the local background exceeds what lies under it."""
    certain: bool
    """Whether the darkest spots lie further below their background than noise explains."""


def lower_backgrounds(spots: pl.DataFrame) -> pl.DataFrame:
    """Lower an overstated background to the level of the darkest spots, and raise the signals.

    Parameters
    ----------
    spots
        A spot table, with each channel's net signal and `CHANNEL_background`.
    """
    labels = pl.concat_str(pl.col("id", "name").cast(pl.String).fill_null(""), separator=" ")
    is_blank = (pl.col("kind") != "gene") & labels.str.contains(_BLANK)
    blank = spots.select(is_blank.fill_null(False)).to_series().to_numpy()
    printed = blank | (spots["kind"] != "empty").fill_null(True).to_numpy()
    floors = {}
    for channel in ("red", "green", "signal"):
        names = [channel, f"{channel}_background"]
        if all(name in spots for name in names):
            net, background = spots.select(names).cast(pl.Float64).to_numpy().T
            # Programs write a foreground of 0 for a spot that they did not measure.
            seen = np.isfinite(net) & (background > 0) & (net + background > 0)
            apart = (1 - _slope(net[seen & printed], background[seen & printed])) * background
            floor = _of_blanks(net, apart, seen & blank) or _of_darkest(net, apart, seen & printed)
            if floor and floor.excess[seen].mean() > 0:
                floors[channel] = floor
    # The cause is the slide's, so one channel's proof serves for the other.
    if not any(floor.certain for floor in floors.values()):
        return spots
    for channel, floor in floors.items():
        excess = pl.Series(np.nan_to_num(floor.excess))
        spots = spots.with_columns(
            pl.col(channel) + excess, pl.col(f"{channel}_background") - excess
        )
        log.warning(
            "The darkest spots lie %.3g below their %s background, which is lowered to match.",
            *(excess.median(), channel),
        )
    log.info(
        "Where a slide's local background overstated what lay under its spots, it was lowered to "
        "the level of the darkest spots.",
        extra={"decision": True},
    )
    return spots


def _slope(net: Floats, background: Floats) -> float:
    """How closely the dark spots' foregrounds follow the background, by quantile regression."""
    if len(net) < _FEWEST_SPOTS:
        return 1
    losses, rank = [], int(_DARK * len(net))
    for slope in _SLOPES:
        above = np.partition(net + (1 - slope) * background, rank)
        above -= above[rank]
        losses.append(_DARK * above.sum() - above[:rank].sum())
    return float(_SLOPES[np.argmin(losses)])


def _of_blanks(net: Floats, apart: Floats, blank: Booleans) -> _Floor | None:
    """Negative controls measure it directly, if nearly all of them lie below the background.

    `apart` is the part of the local background whose variation does not reach under the spots.
    """
    if blank.sum() < _FEWEST_BLANKS:
        return None
    low, middle, high = np.quantile((net + apart)[blank], [0.16, 0.5, 0.84])
    if -np.median(net[blank]) <= 1.5 * max(high - low, _step(net)):
        return None
    return _Floor(np.maximum(apart - middle, 0), True)


def _of_darkest(net: Floats, apart: Floats, seen: Booleans) -> _Floor | None:
    """No spot is darker than what lies under it, so the foregrounds end there in a sharp edge."""
    if seen.sum() < _FEWEST_SPOTS:
        return None
    low, middle, high = np.quantile((net + apart)[seen], _EDGE)
    excess = np.maximum(apart - middle, 0)
    return _Floor(excess, bool(np.median(excess[seen]) > _SHARP * max(high - low, _step(net))))


def _step(net: Floats) -> float:
    """Values that are rounded to whole numbers can agree exactly, however noisy they are."""
    return float(not np.nansum(net % 0.5))
