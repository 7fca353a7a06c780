"""What the readers of other programs' spot tables return, and the steps that they share."""

from dataclasses import dataclass, field

import polars as pl

from spotwise.formats.text.header import Name
from spotwise.formats.text.table import Table
from spotwise.model import MAX_SPOTS, Flag


@dataclass(frozen=True)
class ChannelColumns:
    """One channel of a table."""

    label: str
    """As the file calls it."""
    dye: str | None
    """Its channel's name, if the file says."""
    foreground: pl.Series
    background: pl.Series


@dataclass(frozen=True)
class ForeignTable:
    """One file. Every series has a value for each row of `table`."""

    program: str
    table: Table
    spots: pl.DataFrame
    """`block row column`, then `x y diameter` in pixels where they are known."""
    readings: list[ChannelColumns]
    flags: dict[Flag, pl.Series] = field(default_factory=dict)
    id: Name = "id"
    name: Name = "name"
    kind: Name = ("ControlType", "kind")
    """The titles of columns that the table may have."""


def marked(table: Table, *titles: str) -> pl.Series:
    """Where any of these columns, which the table may lack, holds a number other than 0."""
    marks = pl.DataFrame([table.numbers(title, optional=True) for title in titles])
    return marks.select(pl.any_horizontal(pl.all().fill_null(0) != 0)).to_series()


def block_numbers(table: Table, *titles: Name) -> pl.Series:
    """Number blocks left to right, then down, from the columns of their row and column."""
    if table.frame.is_empty():
        raise table.error("no spots are listed below the titles")
    down, across = (table.integers(title) for title in titles)
    for place, title in zip((down, across), titles, strict=True):
        table.refuse(place < 1, table.text(title), "is below 1, where counting starts")
    blocks = (down.cast(pl.Int64) - 1) * across.max() + across
    table.refuse(blocks > MAX_SPOTS, table.text(titles[0]), "is too large for a block's place")
    return blocks
