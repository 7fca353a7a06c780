"""The numbers behind one slide's charts: maps, print-tip boxes, densities and MA plots."""

from typing import Any

import numpy as np
import polars as pl
from scipy.ndimage import gaussian_filter1d

from spotwise.model import Floats, Integers
from spotwise.report.web.packing import Numbers, listed, pack

SLIDE_P = 0.01
"""The single-slide P value below which a spot is marked."""

_MAP_CELLS = 2500
_SAMPLE = 1500
_DENSITY_POINTS = 72


def slide_charts(spots: pl.DataFrame, channels: list[str]) -> bytes:
    """Pack a slide's spatial maps, its print-tip box plots and the trend of its MA plots.

    Parameters
    ----------
    spots
        The measured and the normalised columns, and each spot's index under `spot`.
    channels
        The dyes whose backgrounds are mapped.
    """
    usable = usable_spots(spots)
    values = [name for name in ("M_raw", "M", "log2_signal") if name in spots]
    x, y, to_scale = _places(spots)
    cells, shape = _cells(x, y)
    maps = {
        f"{channel}_background": spots[f"{channel}_background"]
        for channel in channels
        if f"{channel}_background" in spots
    }
    counted = (pl.col("weight") > 0) & (pl.col("kind") != "empty")
    maps |= spots.select(pl.when(counted).then(name) for name in values).to_dict()
    items: dict[str, Any] = {"shape": shape, "toScale": to_scale, "maps": list(maps)}
    for name, column in maps.items():
        means = _cell_means(cells, column.to_numpy(), shape)
        items[f"map_{name}"] = Numbers(means, 0.02 if name in values else step_for(means))
    items["boxes"] = {name: _boxes(usable, name) for name in values}
    if "M" in spots:
        genes = usable.filter(kind="gene").drop_nulls(["A", "M_raw", "M"]).sort("A", "spot")
        bins = pl.int_range(pl.len()) * min(len(genes) // 50, 25) // pl.len()
        trend = genes.group_by(bin=bins, maintain_order=True).agg(pl.median("A", "M_raw", "M"))
        items["trend"] = {name: listed(trend[name]) for name in ("A", "M_raw", "M")}
        # For a page that has lost the folder with all spots.
        some = genes.gather_every(len(genes) // _SAMPLE + 1)
        items |= {name: Numbers(some[name], 0.01, name == "A") for name in ("A", "M_raw", "M")}
    return pack(**items)


def usable_spots(spots: pl.DataFrame) -> pl.DataFrame:
    return spots.filter(pl.col("weight") > 0, pl.col("kind") != "empty")


def slide_densities(spots: pl.DataFrame) -> dict[str, Any]:
    """Of each dye's log2 intensity before normalisation, and of the normalised values."""
    usable = usable_spots(spots)
    if "M" in spots:
        a, half = pl.col("A"), pl.col("M_raw") / 2
        curves = usable.select(red=a + half, green=a - half, value="M")
    else:
        curves = usable.select(
            pl.selectors.by_name("log2_signal", require_all=False).alias("value")
        )
    return {column.name: density(column.to_numpy()) for column in curves}


def density(values: Floats) -> dict[str, Any]:
    """A Gaussian kernel estimate over all but the outermost 0.2% of the values."""
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return {"start": 0, "step": 1, "y": []}
    low, lower, upper, high = np.quantile(values, (0.001, 0.25, 0.75, 0.999))
    width = max(0.67 * (upper - lower) * len(values) ** -0.2, (high - low) / 100, 1e-3)
    counts, edges = np.histogram(values, _DENSITY_POINTS, (low - 2 * width, high + 2 * width))
    step = edges[1] - edges[0]
    curve = gaussian_filter1d(counts / (len(values) * step), width / step, mode="constant")
    return {"start": listed(edges[0] + step / 2), "step": listed(step, 6), "y": listed(curve)}


def step_for(values: Floats) -> float:
    """Whole counts of a scanner, or four digits of values on a smaller scale."""
    sizes = np.abs(values[np.isfinite(values)])
    typical = np.quantile(sizes, 0.9) if len(sizes) else 0
    return 1.0 if typical >= 100 or not typical else float(10 ** (np.floor(np.log10(typical)) - 2))


def _places(spots: pl.DataFrame) -> tuple[Floats, Floats, bool]:
    """In pitches. Without positions, blocks stand in order, in rows of up to four."""
    block, row, column = (spots[name].to_numpy() for name in ("block", "row", "column"))
    if {"x", "y"} <= set(spots.columns):
        x, y = spots["x"].to_numpy(), spots["y"].to_numpy()
        steps = np.hypot(np.diff(x), np.diff(y))
        across = steps[np.diff(block) == 0]
        if np.isfinite(x + y).all() and len(across) and np.median(across) > 0:
            # Rows may lie further apart than columns.
            starts = np.flatnonzero(column == column.min())
            down = np.hypot(np.diff(x[starts]), np.diff(y[starts]))[np.diff(block[starts]) == 0]
            pitch = max(np.median(across), np.median(down) if len(down) else 0)
            return x / pitch / 1.15, y / pitch / 1.15, True
    index = np.unique(block, return_inverse=True)[1]
    down, beside = np.divmod(index, min(4, int(np.ceil((index.max() + 1) ** 0.5))))
    return beside * (column.max() + 1.0) + column, down * (row.max() + 1.0) + row, False


def _cells(x: Floats, y: Floats) -> tuple[Integers, tuple[int, int]]:
    width, height = np.ptp(x) + 1, np.ptp(y) + 1
    side = np.ceil(max((width * height / _MAP_CELLS) ** 0.5 - 0.5, max(width, height) / 400, 1))
    columns, rows = (((one - one.min()) / side).astype(int) for one in (x, y))
    shape = int(rows.max()) + 1, int(columns.max()) + 1
    return rows * shape[1] + columns, shape


def _cell_means(cells: Integers, values: Floats, shape: tuple[int, int]) -> Floats:
    known, size = np.isfinite(values), shape[0] * shape[1]
    counts = np.bincount(cells[known], minlength=size)
    return np.bincount(cells[known], values[known], size) / np.where(counts, counts, np.nan)


def _boxes(spots: pl.DataFrame, name: str) -> dict[str, Any]:
    """Quartiles, and whiskers at the 5th and 95th percentiles."""
    shares = {"lowerfence": 0.05, "q1": 0.25, "median": 0.5, "q3": 0.75, "upperfence": 0.95}
    boxes = (
        spots.drop_nulls(name)
        .group_by(x="block", maintain_order=True)
        .agg(pl.col(name).quantile(share, "linear").alias(key) for key, share in shares.items())
    )
    return {column.name: listed(column, 2) for column in boxes}
