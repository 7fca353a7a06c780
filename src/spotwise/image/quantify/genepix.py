"""The statistics that GenePix reports, on the pixels as they were scanned."""

import numpy as np
import polars as pl

from spotwise.compiled import kernel
from spotwise.image.picture import OUTSIDE, Picture
from spotwise.image.tiles import Tile, make_tiles, span
from spotwise.model import Array, Floats, Pixel, Segments
from spotwise.threads import in_threads

_OF_CHANNEL = (
    *("median", "mean", "sd", "background_median", "background_mean", "background_sd"),
    *("total", "saturated", "above_1sd", "above_2sd"),
)
_OF_SPOT = ("pixels", "background_pixels")
_OF_RATIO = ("median_of_ratios", "mean_of_ratios", "ratios_sd", "region_ratio", "region_r2")
_BARE, _SPOT, _DIRT = int(Pixel.BACKGROUND), int(Pixel.SPOT), int(Pixel.DIRT)
_FEWEST_BARE = 10


def genepix_statistics(picture: Picture, segments: Segments) -> pl.DataFrame:
    """GenePix's columns for each spot. Dirt is left out, and dyes are aligned to whole pixels.

    Parameters
    ----------
    picture
        The prepared scan.
    segments
        What `segment_spots` made of that picture.
    """
    names = [channel.name for channel in picture.scan.channels]
    discs = segments.spots.select("x", "y", pl.col("diameter") / 2, "extent").to_numpy(order="c")
    of_channel = np.empty((len(discs), len(names), len(_OF_CHANNEL)), np.float32)
    of_spot = np.empty((len(discs), len(_OF_SPOT) + len(_OF_RATIO)), np.float32)
    pad = int(2 * segments.spacing) + 2

    def describe(tile: Tile) -> None:
        window = tile.window(picture, pad, interpolate=False)
        own = window.local(discs[tile.own])
        channels, spots = (np.full_like(out[tile.own], np.nan) for out in (of_channel, of_spot))
        _describe(
            window.values, window.state, tile.cut(segments.mask, pad), own, pad, channels, spots
        )
        of_channel[tile.own], of_spot[tile.own] = channels, spots

    tiles = make_tiles(discs[:, :2], picture.scan.shape, segments.spacing)
    in_threads(describe, [tile for tile in tiles if len(tile.own)])
    columns = {
        f"{name}_{statistic}": of_channel[:, channel, index]
        for channel, name in enumerate(names)
        for index, statistic in enumerate(_OF_CHANNEL)
    }
    shared = _OF_SPOT + (_OF_RATIO if names[:2] == ["red", "green"] else ())
    columns |= dict(zip(shared, of_spot.T, strict=False))
    table = pl.DataFrame(columns).with_columns(circularity=100 * segments.spots["circularity"])
    return table.fill_nan(None).with_columns(pl.col(_OF_SPOT).cast(pl.Int32))


# Compiled: with numpy.ma.median, a run takes 2.0 times as long.
@kernel
def _describe(
    values: Floats,
    state: Array,
    mask: Array,
    discs: Floats,
    pad: int,
    channels: Floats,
    spots: Floats,
) -> None:
    room = (2 * pad + 1) ** 2 + 1
    inside, around, region = np.empty((3, room), np.uint32)
    pixels, spare = np.empty((2, room), np.float32)
    flat, states = values.reshape(len(values), -1), state.ravel()
    for spot in range(len(discs)):
        x, y, radius, extent = discs[spot]
        size = _collect(state, mask, x, y, extent, _SPOT, _SPOT, inside)
        size = size or _collect(state, mask, x, y, max(radius, 1.0), _BARE, _DIRT, inside)
        # The background is a disc of three diameters, less the spots; wider if they fill it.
        bare = _collect(state, mask, x, y, min(3 * radius, pad), _BARE, _BARE, around)
        if bare < _FEWEST_BARE:
            bare = _collect(state, mask, x, y, pad, _BARE, _BARE, around)
        if bare < _FEWEST_BARE:
            bare = _collect(state, mask, x, y, pad, _BARE, _SPOT - 1, around)
        spots[spot, 0], spots[spot, 1] = size, bare
        if size == 0 or bare == 0:
            continue
        for channel in range(len(values)):
            out = channels[spot, channel]
            for index in range(bare):
                pixels[index] = flat[channel, around[index]]
            out[3], out[4], out[5] = _summary(pixels[:bare], spare)
            clipped = above = well_above = 0
            for index in range(size):
                pixels[index] = flat[channel, inside[index]]
                clipped += (states[inside[index]] >> channel) & 1
                above += pixels[index] > out[3] + out[5]
                well_above += pixels[index] > out[3] + 2 * out[5]
            out[0], out[1], out[2] = _summary(pixels[:size], spare)
            out[6], out[7] = out[1] * size, 100 * clipped / size
            out[8], out[9] = 100 * above / size, 100 * well_above / size
        if len(values) < 2:
            continue
        count = 0
        for index in range(size):
            red = flat[0, inside[index]] - channels[spot, 0, 3]
            green = flat[1, inside[index]] - channels[spot, 1, 3]
            if red > 0 and green > 0:
                pixels[count] = np.log(red / green)
                count += 1
        if count:
            median, mean, sd = _summary(pixels[:count], spare)
            spots[spot, 2], spots[spot, 3], spots[spot, 4] = (
                np.exp(median),
                np.exp(mean),
                np.exp(sd),
            )
        count = _collect(state, mask, x, y, 2 * radius, _BARE, _SPOT, region)
        spots[spot, 5], spots[spot, 6] = _regression(flat[0], flat[1], region[:count])


@kernel
def _collect(
    state: Array, mask: Array, x: float, y: float, radius: float, first: int, last: int, out: Array
) -> int:
    """The flat indices of a disc's pixels whose class is from `first` to `last`."""
    count, width = 0, mask.shape[1]
    top, bottom = span(y, radius, mask.shape[0])
    for row in range(top, bottom):
        left, right = span(x, np.sqrt(max(radius**2 - (row - y) ** 2, 0.0)), width)
        classes, states = mask[row, left:right], state[row, left:right]
        for index in range(right - left):
            out[np.uint32(count)] = row * width + left + index
            count += (
                (classes[index] >= first) & (classes[index] <= last) & (states[index] < OUTSIDE)
            )
    return count


@kernel
def _summary(values: Floats, spare: Floats) -> tuple[float, float, float]:
    """Median, mean and standard deviation. `values` is left in disorder."""
    size, total, squares = len(values), 0.0, 0.0
    for index in range(size):
        total += values[index]
    for index in range(size):
        squares += (values[index] - total / size) ** 2
    sd = np.sqrt(squares / max(size - 1, 1))
    # Selection without branches on the data: it is several times quicker than numba's median.
    below, above, rank = -np.inf, np.inf, (size - 1) / 2
    while size:
        pivot, less, more = values[size // 2], 0, 0
        for index in range(size):
            value = values[index]
            values[np.uint32(less)], spare[np.uint32(more)] = value, value
            less, more = less + (value < pivot), more + (value > pivot)
        if rank <= less - 0.5:
            size, above = less, pivot
        elif rank >= size - more - 0.5:
            rank, size, below = rank - (size - more), more, pivot
            for index in range(size):
                values[index] = spare[index]
        else:
            return pivot, total / len(values), sd
    return (below + above) / 2, total / len(values), sd


@kernel
def _regression(red: Floats, green: Floats, region: Array) -> tuple[float, float]:
    """The slope of red on green, and its r squared."""
    r = g = rr = gg = rg = 0.0
    for index in region:
        a, b = np.float64(red[index]), np.float64(green[index])
        r, g, rr, gg, rg = r + a, g + b, rr + a * a, gg + b * b, rg + a * b
    size = len(region)
    rr, gg, rg = rr - r * r / size, gg - g * g / size, rg - r * g / size
    return (rg / gg, rg * rg / (rr * gg)) if rr > 0 and gg > 0 else (np.nan, np.nan)
