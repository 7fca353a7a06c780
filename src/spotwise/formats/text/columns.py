"""What a table's column holds, by its cells."""

import polars as pl

from spotwise.formats.text.table import MISSING


def mostly_numbers(cells: pl.Series) -> bool:
    """Of the cells that are not missing. Stray words among them are an error when they are read."""
    given = cells.filter(~cells.str.to_lowercase().is_in(MISSING) & ~cells.str.starts_with("#"))
    return given.str.contains(r"^[-+]?[\d.,]*\d[.,]?([eE][-+]?\d+)?$").sum() * 2 >= len(given)
