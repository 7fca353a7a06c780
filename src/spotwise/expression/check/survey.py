"""A compact summary of one slide for the checks, so that tables can be read one at a time."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl

from spotwise.errors import SpotwiseError
from spotwise.expression.check.pattern import brightness, correlation, high_pass
from spotwise.expression.spot_columns import numbers
from spotwise.model import POSITION, Array, Floats, Integers, Slide

_WINDOW, _NARROW_WINDOW = 5, 3
_SAMPLED = 8000
"""Spots that tell a correlation to within 0.01."""
_CLEAR = 5
"""Standard errors above its background at which a spot's error is that of a plain measurement."""
_BLANKS = ("blank_above", "blank_below", "blank_left", "blank_right")


@dataclass(frozen=True)
class PrintLayout:
    """What a slide's table says was printed where. Slides with one layout share one of these."""

    spots: pl.DataFrame
    """`block row column id kind`."""
    blocks: Integers
    """The number of each block of a pattern."""
    cells: Integers
    """Where each spot lies in a pattern that is laid flat."""
    shape: tuple[int, int, int]

    def spread(self, values: Array) -> Floats:
        """A value for each spot, as (blocks, rows, columns) with NaN where there is no spot."""
        cube = np.full(self.shape, np.nan, np.float32)
        cube.flat[self.cells] = values
        return cube


@dataclass(frozen=True)
class ChannelLevels:
    dark: float
    """The share of the genes at or under the background."""
    span: float
    """How far the bright genes stand above the typical one, in the scanner's units."""


@dataclass(frozen=True)
class Survey:
    slide: Slide
    print: PrintLayout
    pattern: Floats
    channels: dict[str, ChannelLevels]
    dye_correlation: float
    """The correlation of the red and green patterns. NaN with one channel."""
    background: Floats
    """The fine detail of the background at the `sampled` spots; 0 where it is not known."""
    values: Floats
    errors: Floats
    """The log ratios or log signals of that sample, and their errors where they are clear."""
    blocks: pl.DataFrame
    """For each block of the pattern: `block status`, its blank outer lines, the shift that settled
    them, its `usable` genes, and the `row column x y` of a spot by which it could be pinned."""
    scanned: bool
    """Whether spotwise gridded it, so that a pin or a turn can mend it."""


def survey_slide(
    slide: Slide, spots: pl.DataFrame, grid: pl.DataFrame | None, last: PrintLayout | None
) -> Survey:
    """Summarise a slide.

    Parameters
    ----------
    slide
        Its row of the sample sheet.
    spots
        Its spot table.
    grid
        Its blocks.tsv, if spotwise gridded it.
    last
        The layout of the slide before, which is shared if it is the same.
    """
    layout = spots.select(*POSITION, "id", "kind")
    printed = last if last and last.spots.equals(layout) else _print(layout)
    nets = _net_intensities(spots, slide)
    genes = (spots["kind"] == "gene").to_numpy()
    patterns = [high_pass(printed.spread(brightness(net)), _WINDOW) for net in nets.values()]
    pattern = np.sum(patterns, axis=0)
    if "A" in spots:
        pattern = high_pass(printed.spread(brightness(np.exp2(numbers(spots, "A")))), _WINDOW)
    pattern /= np.sqrt(np.mean(pattern**2)) or 1
    backgrounds = sum(numbers(spots, f"{name}_background") for name in nets)
    background = high_pass(printed.spread(brightness(np.asarray(backgrounds))), _NARROW_WINDOW)
    values, errors = _logs(spots, nets)
    return Survey(
        slide,
        printed,
        pattern,
        {
            name: _channel(net[genes], numbers(spots, f"{name}_se")[genes])
            for name, net in nets.items()
        },
        float(correlation(patterns[0], patterns[1])) if len(patterns) == 2 else np.nan,
        sampled(_beyond_signal(background, pattern)),
        sampled(printed.spread(values)),
        sampled(printed.spread(errors)),
        _blocks(spots, grid),
        "x" in spots and any(f"{name}_se" in spots for name in nets),
    )


def sampled(pattern: Floats) -> Floats:
    """The same few thousand spots of any pattern of this shape.

    Parameters
    ----------
    pattern
        A slide's pattern, as (blocks, rows, columns).
    """
    return pattern.ravel()[_sample(pattern.size)]


@lru_cache(maxsize=4)
def _sample(size: int) -> Integers:
    return np.random.default_rng(0).choice(size, min(size, _SAMPLED), replace=False)


def _print(spots: pl.DataFrame) -> PrintLayout:
    blocks, index = np.unique(spots["block"].to_numpy(), return_inverse=True)
    rows, columns = (spots[name].to_numpy().astype(np.int64) - 1 for name in ("row", "column"))
    shape = len(blocks), int(rows.max()) + 1, int(columns.max()) + 1
    if np.prod(shape, dtype=float) > 10 * len(spots) + 10_000:
        # So few places are filled that they are no lattice; each block is then a list.
        rows, columns = (
            rows * 0,
            spots.select(pl.int_range(pl.len()).over("block")).to_numpy()[:, 0],
        )
        shape = len(blocks), 1, int(columns.max()) + 1
    return PrintLayout(spots, blocks, np.ravel_multi_index((index, rows, columns), shape), shape)


def _net_intensities(spots: pl.DataFrame, slide: Slide) -> dict[str, Floats]:
    """A normalised table no longer has them, but its logs give them back."""
    for names in (("red", "green"), ("signal",)):
        if all(name in spots for name in names):
            return {name: numbers(spots, name) for name in names}
    if "M" in spots:
        a, m = numbers(spots, "A"), numbers(spots, "M_raw" if "M_raw" in spots else "M")
        return {"red": np.exp2(a + m / 2), "green": np.exp2(a - m / 2)}
    if "log2_signal" in spots:
        return {"signal": np.exp2(numbers(spots, "log2_signal"))}
    raise SpotwiseError(f"slide {slide.name} has neither `red` and `green` nor `signal` to check")


def _channel(net: Floats, errors: Floats) -> ChannelLevels:
    """spotwise's own values are kept positive, and one that measured 0 equals its error."""
    known = np.isfinite(net)
    if not known.any():
        return ChannelLevels(1.0, 0.0)
    middle, high = np.quantile(net[known], [0.5, 0.95])
    return ChannelLevels(
        float(np.mean(net[known] <= np.nan_to_num(errors[known]))), float(high - middle)
    )


def _logs(spots: pl.DataFrame, nets: dict[str, Floats]) -> tuple[Floats, Floats]:
    values, variances = np.zeros((2, len(spots)))
    for sign, (name, net) in zip((1, -1), nets.items(), strict=False):
        errors = numbers(spots, f"{name}_se")
        clear = np.where((errors > 0) & (net > _CLEAR * errors), net, np.nan)
        values += sign * np.log(clear)
        variances += (errors / clear) ** 2
    return values, np.sqrt(variances)


def _beyond_signal(background: Floats, pattern: Floats) -> Floats:
    """The background beside a bright spot is bright on every slide, which is no sign of a copy."""
    return np.asarray(background - pattern * np.mean(background * pattern))


def _blocks(spots: pl.DataFrame, grid: pl.DataFrame | None) -> pl.DataFrame:
    flags = pl.col("flags")
    status = (
        pl.when(flags.str.contains("grid_assumed").any())
        .then(pl.lit("assumed"))
        .when(flags.str.contains("grid_uncertain").any())
        .then(pl.lit("uncertain"))
        .otherwise(pl.lit("ok"))
    )
    usable = (pl.col("weight") > 0) | flags.str.contains("grid_assumed")
    usable &= (pl.col("kind") == "gene") & ~flags.str.contains("rejected")
    zeros = dict.fromkeys((*_BLANKS, "row_shift", "column_shift"), pl.lit(0, pl.Int64))
    middles = {line: (pl.max(line).cast(pl.Int64) + 1) // 2 for line in ("row", "column")}
    blocks = spots.lazy().group_by("block").agg(status=status, usable=usable.sum(), **middles)
    blocks = blocks.with_columns(**zeros)
    if grid is not None:
        known = grid.select(name for name in ("block", "status", *_BLANKS) if name in grid)
        blocks = blocks.update(known.lazy().cast({"block": spots["block"].dtype}), on="block")
    # The anchor is the spot that a pin would name. In an assumed block it is the first lit spot,
    # which says which lines are blank. Any other block could be off in any direction, which would
    # leave a corner outside it, so its anchor is in the middle.
    assumed = pl.col("status") == "assumed"
    blocks = blocks.with_columns(
        row=pl.when(assumed).then(pl.col("blank_above") + 1).otherwise("row"),
        column=pl.when(assumed).then(pl.col("blank_left") + 1).otherwise("column"),
    )
    places = spots.select(*POSITION, *(pl.Series(axis, numbers(spots, axis)) for axis in "xy"))
    anchored = blocks.join(places.lazy(), POSITION, "left", maintain_order="left_right")
    return anchored.unique("block", keep="first").sort("block").collect()
