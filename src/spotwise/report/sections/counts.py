"""What the sections on counted things, tags and clones, share."""

from pathlib import Path

import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter

from spotwise.formats.results.written import read_written


def read_result(path: Path, *texts: str) -> pl.DataFrame:
    """A table in which every column but `texts` holds numbers. The first of `texts` must exist."""
    table = read_written(path, required=texts[:1])
    numbers = [table.numbers(name) for name in table.frame.columns if name not in texts]
    whole = (one.cast(pl.Int64) if (one % 1 == 0).all() else one for one in numbers)
    return table.frame.with_columns(*whole)


def log_scales(axes: Axes) -> None:
    axes.set(xscale="log", yscale="log")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.7g}")
        axis.set_minor_formatter(NullFormatter())
