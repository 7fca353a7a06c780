"""The optional columns of a spot table."""

import numpy as np
import polars as pl

from spotwise.model import Floats

_DEFAULTS = {"name": "", "kind": "gene", "flags": "", "weight": 1.0}


def with_defaults(spots: pl.DataFrame) -> pl.DataFrame:
    """Add any of `name kind flags weight` that a spot table lacks.

    Parameters
    ----------
    spots
        A spot table. An empty cell under `flags` means no flag.
    """
    absent = {name: pl.lit(value) for name, value in _DEFAULTS.items() if name not in spots}
    return spots.with_columns(**absent).with_columns(pl.col("flags").cast(pl.String).fill_null(""))


def numbers(spots: pl.DataFrame, name: str) -> Floats:
    """A column as floats, with NaN where it is missing or infinite.

    Parameters
    ----------
    spots
        A spot table.
    name
        The column. If the table lacks it, every value is NaN.
    """
    if name not in spots:
        return np.full(len(spots), np.nan)
    values = spots[name].cast(pl.Float64).to_numpy()
    return np.where(np.isfinite(values), values, np.nan)
