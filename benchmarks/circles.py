"""Peers that measure fixed circles, and are handed the centres."""

from collections.abc import Callable

import numpy as np
import polars as pl
from scipy import ndimage

from spotwise.model import POSITION, Floats, Scan
from spotwise.simulate.slide import SimulatedSlide
from spotwise.threads import chunks

_CLEARANCE = 2.0
"""Pixels around every spot that GenePix leaves out of the background."""
_FEWEST_BACKGROUND_PIXELS = 10

Foreground = Callable[[Floats, Floats], Floats]
"""From (channels, spots, pixels) net intensities, NaN outside the circle, and each pixel's distance
from the centre in radii, to (channels, spots)."""


def median_in_circle(slide: SimulatedSlide, diameter: float) -> pl.DataFrame:
    """The usual method: the median in a circle, less the local median."""
    return in_circles(slide.scan, slide.truth, diameter)


def ratio_of_sums(slide: SimulatedSlide, diameter: float) -> pl.DataFrame:
    """Sums over the same circle and background, with weights that fall off towards the rim."""

    def weighted(net: Floats, radii: Floats) -> Floats:
        weights = np.exp(-(radii**4)) * np.isfinite(net)
        return np.asarray(np.nansum(weights * net, axis=-1) / weights.sum(axis=-1))

    return in_circles(slide.scan, slide.truth, diameter, weighted)


def in_circles(
    scan: Scan,
    spots: pl.DataFrame,
    diameter: float,
    foreground: Foreground = lambda net, _: np.nanmedian(net, axis=-1),
) -> pl.DataFrame:
    """Measure a circle at each `x` and `y` of `spots`.

    The background is GenePix's: a circle of three diameters, clear of every spot. Where
    spots leave too little room, the clearance is dropped.

    A net value below its own standard error is raised to that. Dropping such spots would excuse
    the method its worst cases, and the customary floor of 0.5 or 1 would let them swamp its score.
    """
    x, y = spots["x"].to_numpy(), spots["y"].to_numpy()
    reach = int(1.5 * diameter) + 1
    pictures = np.stack([channel.pixels for channel in scan.channels]).astype(np.float32)
    pictures = np.pad(pictures, ((0, 0), (reach, reach), (reach, reach)), constant_values=np.nan)
    column, row = np.rint(x).astype(int) + reach, np.rint(y).astype(int) + reach
    centres = np.ones(pictures.shape[1:], bool)
    centres[row, column] = False
    from_spots = ndimage.distance_transform_edt(centres) - diameter / 2
    down, across = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)

    values = np.empty((len(pictures), x.size))
    for part in chunks(x.size, 1 + 1_000_000 // down.size):
        rows, columns = row[part, None] + down, column[part, None] + across
        distance = np.hypot(columns - reach - x[part, None], rows - reach - y[part, None])
        pixels, room = pictures[:, rows, columns], from_spots[rows, columns]
        room = np.where(distance <= 1.5 * diameter, room, -np.inf)
        roomy = (room > _CLEARANCE).sum(axis=1, keepdims=True) >= _FEWEST_BACKGROUND_PIXELS
        around = np.where(room > _CLEARANCE * roomy, pixels, np.nan)
        background = np.nanmedian(around, axis=-1, keepdims=True)
        noise = 1.4826 * np.nanmedian(np.abs(around - background), axis=-1)
        inside = distance <= diameter / 2
        net = foreground(np.where(inside, pixels - background, np.nan), 2 * distance / diameter)
        values[:, part] = np.maximum(net, 1.253 * noise / np.sqrt(inside.sum(axis=1)))

    names = [channel.name for channel in scan.channels]
    table = spots.select(*POSITION, "x", "y", **dict(zip(names, values, strict=True)))
    if "red" not in names:
        return table
    return table.with_columns(log2_ratio=(pl.col("red") / pl.col("green")).log(2))
