"""The assays' result tables, read back for the report."""

from collections.abc import Collection, Sequence
from pathlib import Path

import polars as pl

from spotwise.formats.results.written import read_written
from spotwise.formats.text.header import Name


def read_result(
    path: Path, required: Sequence[Name], text: Collection[str], whole: Collection[str] = ()
) -> pl.DataFrame:
    """Read a result whose columns are Float64, but for those that are named.

    Parameters
    ----------
    path
        The result file.
    required
        The columns that it must have.
    text, whole
        The columns of text and of whole numbers, which it need not have.
    """
    table = read_written(path, required=required)
    numbers = (table.numbers(name) for name in table.frame.columns if name not in text)
    return table.frame.with_columns(*(n.cast(pl.Int64) if n.name in whole else n for n in numbers))
