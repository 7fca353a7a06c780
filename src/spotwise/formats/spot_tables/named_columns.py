"""Any spot table, with its columns named in the settings."""

from pathlib import Path

import polars as pl

from spotwise.errors import SpotwiseError
from spotwise.formats.layouts.positions import checked_positions
from spotwise.formats.spot_tables.foreign_table import ChannelColumns, ForeignTable, block_numbers
from spotwise.formats.text.table import Table, read_table
from spotwise.model import Flag
from spotwise.settings.tables import TableSettings


def read_named(path: Path, text: bytes, settings: TableSettings) -> ForeignTable:
    channels = {
        dye: (title, getattr(settings, f"{dye}_background"))
        for dye in ("red", "green", "signal")
        if (title := getattr(settings, dye))
    }
    if list(channels) not in (["red", "green"], ["signal"]):
        raise SpotwiseError("name the columns of both `red` and `green`, or of `signal` alone")
    titles = [title for pair in channels.values() for title in pair if title]
    if len(set(titles)) < len(titles):
        raise SpotwiseError("each foreground and background needs a column of its own")
    table = read_table(path, required=titles, text=text)
    table = table.without_totals(table.frame.columns[0])
    nothing = pl.zeros(len(table.frame), eager=True)
    readings = [
        ChannelColumns(spot, dye, table.numbers(spot), table.numbers(around) if around else nothing)
        for dye, (spot, around) in channels.items()
    ]
    flags = {}
    if settings.bad:
        cells = table.text(settings.bad).str.to_lowercase()
        flags[Flag.REJECTED] = ~cells.str.contains(r"^(0+([.,]0*)?|false|no)$")
    return ForeignTable("named columns", table, _positions(table, settings), readings, flags)


def _positions(table: Table, settings: TableSettings) -> pl.DataFrame:
    row, column = settings.row or "row", settings.column or ("column", "col")
    placed = settings.block or settings.row or settings.column
    if placed or (not settings.key and table.find(row) and table.find(column)):
        titles = (settings.block or "block").split(",", 1)
        blocks = None
        if len(titles) == 2:
            blocks = block_numbers(table, *titles)
        elif settings.block or table.find("block"):
            blocks = table.integers(titles[0])
        return checked_positions(table, blocks, table.integers(row), table.integers(column))
    # The spots form one column in the order of their labels, so that slides still join by label.
    title = settings.key or settings.id or "id"
    if not table.find(title):
        raise table.error(
            f"no column is titled `{title}`; name the columns of `row` and `column`, or of `key`"
        )
    labels = table.text(title)
    numbers = labels.cast(pl.Int32, strict=False)
    if settings.key and (numbers > 0).fill_null(False).all():
        rows = numbers
    else:
        rows = labels.fill_null("").rank("ordinal")
    return checked_positions(table, None, rows, pl.ones(len(rows), pl.Int32, eager=True))
