"""Which lysate is in each spot of a reverse-phase array, and how dilute."""

from pathlib import Path

import polars as pl

from spotwise.formats.layouts.positions import read_positions
from spotwise.formats.text.table import read_table
from spotwise.model import POSITION


def read_series(path: Path) -> pl.DataFrame:
    """`block row column` or `id`, then `sample dilution`. Rows with neither are left out."""
    table = read_table(path, required=["sample", "dilution"], comments=True)
    if table.frame.is_empty():
        raise table.error("no spots are listed below the titles")
    if all(map(table.find, POSITION)):
        keys = read_positions(table)
    else:
        ids = table.text("id")
        table.refuse(ids.is_null() | ~ids.is_first_distinct(), ids, "is not an id of its own")
        keys = ids.to_frame("id")
    samples, cells = table.text("sample"), table.text("dilution")
    dilutions = table.numbers("dilution")
    table.refuse(samples.is_null() & dilutions.is_not_null(), samples, "names no sample")
    table.refuse(
        samples.is_not_null() & (dilutions.fill_null(0) <= 0),
        cells,
        "is no dilution; write 1 for the neat lysate and 4 for a quarter of it",
    )
    return keys.with_columns(sample=samples, dilution=dilutions).drop_nulls("sample")
