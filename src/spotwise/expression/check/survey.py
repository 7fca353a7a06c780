"""All that the checks need of one slide, so that the tables can be read one at a time."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from spotwise.errors import SpotwiseError
from spotwise.expression.check.pattern import brightness, correlation, detail
from spotwise.model import POSITION, Array, Floats, Integers, Slide

_WINDOW, _NARROW_WINDOW = 5, 3
_SAMPLED = 8000
"""Spots that tell a correlation to within 0.01."""
_CLEAR = 5
"""Standard errors above its background at which a spot's error is that of a plain measurement."""
_BLANKS = ("blank_above", "blank_below", "blank_left", "blank_right")


@dataclass(frozen=True)
class Print:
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
class Channel:
    dark: float
    """The share of the genes at or under the background."""
    span: float
    """How far the bright genes stand above the typical one, in the scanner's units."""


@dataclass(frozen=True)
class Survey:
    slide: Slide
    print: Print
    pattern: Floats
    channels: dict[str, Channel]
    coherence: float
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
    slide: Slide, spots: pl.DataFrame, grid: pl.DataFrame | None, last: Print | None
) -> Survey:
    """`grid` is the slide's blocks.tsv, and `last` the print of the slide before."""
    layout = spots.select(*POSITION, "id", "kind")
    printed = last if last and last.spots.equals(layout) else _print(layout)
    nets = _net_intensities(spots, slide)
    genes = (spots["kind"] == "gene").to_numpy()
    patterns = [detail(printed.spread(brightness(net)), _WINDOW) for net in nets.values()]
    pattern = np.sum(patterns, axis=0)
    if "A" in spots:
        pattern = detail(printed.spread(brightness(np.exp2(_numbers(spots, "A")))), _WINDOW)
    pattern /= np.sqrt(np.mean(pattern**2)) or 1
    backgrounds = sum(_numbers(spots, f"{name}_background") for name in nets)
    background = detail(printed.spread(brightness(np.asarray(backgrounds))), _NARROW_WINDOW)
    values, errors = _logs(spots, nets)
    return Survey(
        slide,
        printed,
        pattern,
        {
            name: _channel(net[genes], _numbers(spots, f"{name}_se")[genes])
            for name, net in nets.items()
        },
        float(correlation(patterns[0], patterns[1])) if len(patterns) == 2 else np.nan,
        sampled(_beyond_signal(background, pattern)),
        sampled(printed.spread(values)),
        sampled(printed.spread(errors)),
        _blocks(spots, grid, printed),
        "x" in spots and any(f"{name}_se" in spots for name in nets),
    )


def sampled(pattern: Floats) -> Floats:
    """The same few thousand spots of any pattern of this shape."""
    count = min(pattern.size, _SAMPLED)
    return pattern.ravel()[np.random.default_rng(0).choice(pattern.size, count, replace=False)]


def _print(spots: pl.DataFrame) -> Print:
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
    return Print(spots, blocks, np.ravel_multi_index((index, rows, columns), shape), shape)


def _net_intensities(spots: pl.DataFrame, slide: Slide) -> dict[str, Floats]:
    """A normalised table no longer has them, but its logs give them back."""
    for names in (("red", "green"), ("signal",)):
        if all(name in spots for name in names):
            return {name: _numbers(spots, name) for name in names}
    if "M" in spots:
        a, m = _numbers(spots, "A"), _numbers(spots, "M_raw" if "M_raw" in spots else "M")
        return {"red": np.exp2(a + m / 2), "green": np.exp2(a - m / 2)}
    if "log2_signal" in spots:
        return {"signal": np.exp2(_numbers(spots, "log2_signal"))}
    raise SpotwiseError(f"slide {slide.name} has neither `red` and `green` nor `signal` to check")


def _channel(net: Floats, errors: Floats) -> Channel:
    """spotwise's own values are kept positive, and one that measured 0 equals its error."""
    known = np.isfinite(net)
    if not known.any():
        return Channel(1.0, 0.0)
    middle, high = np.quantile(net[known], [0.5, 0.95])
    return Channel(float(np.mean(net[known] <= np.nan_to_num(errors[known]))), float(high - middle))


def _logs(spots: pl.DataFrame, nets: dict[str, Floats]) -> tuple[Floats, Floats]:
    values, variances = np.zeros((2, len(spots)))
    for sign, (name, net) in zip((1, -1), nets.items(), strict=False):
        errors = _numbers(spots, f"{name}_se")
        clear = np.where((errors > 0) & (net > _CLEAR * errors), net, np.nan)
        values += sign * np.log(clear)
        variances += (errors / clear) ** 2
    return values, np.sqrt(variances)


def _beyond_signal(background: Floats, pattern: Floats) -> Floats:
    """The background beside a bright spot is bright on every slide, which is no sign of a copy."""
    return np.asarray(background - pattern * np.mean(background * pattern))


def _blocks(spots: pl.DataFrame, grid: pl.DataFrame | None, printed: Print) -> pl.DataFrame:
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
    blocks = spots.group_by("block").agg(status=status, usable=usable.sum())
    blocks = blocks.with_columns(
        **dict.fromkeys((*_BLANKS, "row_shift", "column_shift"), pl.lit(0, pl.Int64))
    )
    if grid is not None:
        known = grid.select(name for name in blocks.columns if name in grid)
        blocks = blocks.update(known.cast({"block": blocks["block"].dtype}), on="block")
    anchors = blocks.select("block", row=pl.col("blank_above") + 1, column=pl.col("blank_left") + 1)
    places = spots.select(*POSITION, **{axis: pl.Series(_numbers(spots, axis)) for axis in "xy"})
    # The first lit spot says which lines are blank. Any other block could be off in any direction,
    # which would leave a corner outside it.
    middle = pl.col("status") != "assumed"
    blocks = blocks.hstack(anchors.drop("block")).with_columns(
        row=pl.when(middle).then((printed.shape[1] + 1) // 2).otherwise("row"),
        column=pl.when(middle).then((printed.shape[2] + 1) // 2).otherwise("column"),
    )
    return blocks.join(places, POSITION, "left").sort("block")


def _numbers(spots: pl.DataFrame, name: str) -> Floats:
    if name not in spots:
        return np.full(len(spots), np.nan)
    values = spots[name].cast(pl.Float64).to_numpy()
    return np.where(np.isfinite(values), values, np.nan)
