"""Tables from the program Spot, which have positions but no ids."""

from pathlib import Path

from spotwise.formats.layouts.positions import checked_positions
from spotwise.formats.spot_tables.foreign_table import (
    ChannelColumns,
    ForeignTable,
    block_numbers,
    marked,
)
from spotwise.formats.text.table import read_table
from spotwise.model import Flag

SIGN = rb"(?im)^(?=.*\bgrid[._ ]r\b).*\b[RG]me(di)?an\b"


def read_spot(path: Path, text: bytes, statistic: str | None) -> ForeignTable:
    """The background is the morphological opening, as Spot's authors advise."""
    table = read_table(path, required=["grid.r", "grid.c", "spot.r", "spot.c"], text=text)
    table = table.without_totals(table.frame.columns[0])
    readings = [
        ChannelColumns(
            letter,
            dye,
            table.numbers(letter + (statistic or "mean")),
            table.numbers((f"morph{letter}", f"bg{letter}med")),
        )
        for letter, dye in (("R", "red"), ("G", "green"))
    ]
    blocks = block_numbers(table, "grid.r", "grid.c")
    spots = checked_positions(table, blocks, table.integers("spot.r"), table.integers("spot.c"))
    return ForeignTable("Spot", table, spots, readings, {Flag.REJECTED: marked(table, "badspot")})
