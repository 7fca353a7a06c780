"""The one reader of the tables that spotwise writes: the inverse of `write_tsv`.

A person's file needs guesses about titles, missing values and rows that are no genes. Any of those
would damage a result whose gene is named `NA`, or whose sample is named `start`.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import polars as pl

from spotwise.errors import InputError
from spotwise.formats.text.encoding import read_bytes
from spotwise.formats.text.header import Name, aliases
from spotwise.formats.text.output import GUARDED
from spotwise.formats.text.table import Table, column_names

_REMEDY = "it is not as spotwise wrote it, so make it again"


class Written(Table):
    """A result's cells. Titles match to the letter, and only an empty cell is missing."""

    def find(self, name: Name) -> str | None:
        """The name in `frame` of the first of the aliases that is a title."""
        return next((self._names[alias] for alias in aliases(name) if alias in self._names), None)

    @cached_property
    def _names(self) -> dict[str, str]:
        names = self.frame.columns
        return dict(zip((*names, *self.titles), names * 2, strict=True))

    def numbers(self, name: Name, *, optional: bool = False) -> pl.Series:
        """A column as Float64, null where it is empty or not finite."""
        cells = self.text(name, optional=optional)
        values = cells.cast(pl.Float64, strict=False)
        if values.null_count() > cells.null_count():
            bad = values.is_null() & cells.is_not_null()
            self.refuse(bad, cells, f"is not a number; {_REMEDY}")
        finite = values.is_finite()
        return values if finite.all() else values.set(~finite.fill_null(True), None)


def read_written(path: Path, *, required: Sequence[Name] = ()) -> Written:
    """Read a table that `write_tsv` wrote, with every cell as the text that it was given.

    Parameters
    ----------
    path
        The result file.
    required
        The columns that it must have.
    """
    text = read_bytes(path)
    if b"\0" in text:
        raise InputError(path, f"this is not text; {_REMEDY}")
    try:
        cells = pl.read_csv(text, separator="\t", has_header=False, infer_schema=False)
    except pl.exceptions.PolarsError:
        raise InputError(path, f"cannot be read as a table; {_REMEDY}") from None
    # Polars fills up a short row, so the separators are counted.
    tabs = text.count(b"\t")
    if b'"' in text:
        tabs -= sum(int(column.str.count_matches("\t", literal=True).sum()) for column in cells)
    if tabs != len(cells) * (cells.width - 1) or not text.endswith(b"\n"):
        raise InputError(path, f"a row is cut short; {_REMEDY}")
    titles = tuple(re.sub(GUARDED, r"\1", title or "") for title in cells.row(0))
    if len(set(titles)) < len(titles):
        raise InputError(path, f"two columns have one title; {_REMEDY}", line=1)
    frame = cells[1:]
    if b"'" in text:
        frame = frame.select(pl.all().str.replace(GUARDED, "$1"))
    frame.columns = column_names(titles)
    table = Written(path, frame, titles, pl.int_range(2, len(cells) + 1, eager=True), (), "\t", 1)
    for name in required:
        if table.find(name) is None:
            raise table.error(f"no column is titled `{aliases(name)[0]}`; {_REMEDY}")
    return table
