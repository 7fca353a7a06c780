"""ImaGene tables, a file for each dye."""

import re
from pathlib import Path

import polars as pl

from spotwise.errors import InputError
from spotwise.formats.layouts.positions import checked_positions
from spotwise.formats.scans.dyes import dye_in_name
from spotwise.formats.spot_tables.foreign_table import ChannelColumns, ForeignTable, block_numbers
from spotwise.formats.text.table import read_table
from spotwise.model import Flag

SIGN = rb"(?im)^(?=.*\bMeta ?Row\b).*\bSignal Me(di)?an\b"
_FAINT = [2, 4, 5, 7]
"""Empty or negative, as found by the program and as marked by a user."""
_POOR = 3


def imagene_dye(header: str) -> str | None:
    """The channel that the name of the measured image mentions."""
    image = re.search(r'(?i)Image File[\t,;" ]+([^\t\n"]*)', header)
    return dye_in_name(image[1]) if image else None


def read_imagene(path: Path, text: bytes, statistic: str | None) -> ForeignTable:
    end = re.search(rb"(?i)End Raw Data", text)
    if not end and re.search(rb"(?i)Begin Raw Data", text):
        raise InputError(path, "there is no line `End Raw Data`; the file is cut short")
    body = text[: text.rfind(b"\n", 0, end.start()) + 1] if end else text
    table = read_table(path, required=["Meta Row", "Meta Column", "Row", "Column"], text=body)
    header = "\n".join(table.preamble)
    # Automatic segmentation leaves dust out of the background, so that its mean can be trusted.
    automatic = re.search(r"(?i)Segmentation Method\W+auto", header)
    reading = ChannelColumns(
        path.name,
        imagene_dye(header),
        table.numbers(f"Signal {statistic or 'Mean'}"),
        table.numbers(f"Background {'Mean' if automatic and statistic != 'median' else 'Median'}"),
    )
    # Each field numbers its blocks afresh.
    places = pl.DataFrame(
        {
            "field": table.text("Field", optional=True).fill_null(""),
            "block": block_numbers(table, "Meta Row", "Meta Column"),
        }
    )
    blocks = places.select(pl.struct("field", "block").rank("dense")).to_series()
    if places["field"].n_unique() == 1:
        blocks = places["block"]
    spots = checked_positions(table, blocks, table.integers("Row"), table.integers("Column"))
    sizes = {"x": "X Coord", "y": "Y Coord", "diameter": "Diameter"}
    spots = spots.with_columns(table.numbers(t).alias(n) for n, t in sizes.items() if table.find(t))
    code = table.integers("Flag", optional=True)
    flags = {
        Flag.NOT_FOUND: code.is_in(_FAINT),
        Flag.IRREGULAR: code == _POOR,
        Flag.REJECTED: ~code.is_in([0, _POOR, *_FAINT]),
    }
    return ForeignTable("ImaGene", table, spots, [reading], flags, id="Gene ID")
