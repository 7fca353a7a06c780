"""NimbleGen pair files, a file for each dye."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from spotwise.formats.layouts.positions import checked_positions
from spotwise.formats.scans.dyes import dye_in_name
from spotwise.formats.spot_tables.foreign_table import ChannelColumns, ForeignTable
from spotwise.formats.text.table import read_table

SIGN = rb'(?i)\bPROBE_ID\b.*[\t,;][" ]*PM\b'
_CONTROLS = r"(?i)^(NGS_CONTROLS|RANDOM|[HV]_CODE|EMPTY)"


def read_pair(path: Path, text: bytes, statistic: str | None) -> ForeignTable:
    """A probe has one value, with no background. Its POSITION may count from its SEQ_ID's start,
    so its place on the genome is left to the design's pos file."""
    table = read_table(path, required=["PROBE_ID", "X", "Y", "PM"], text=text)
    spots = checked_positions(table, None, table.integers("Y"), table.integers("X"))
    image = table.text("IMAGE_ID", optional=True)[0] or ""
    signal = table.numbers("PM")
    reading = ChannelColumns(
        path.name, dye_in_name(image), signal, pl.zeros(len(signal), eager=True)
    )
    control = table.text(("GENE_EXPR_OPTION", "CONTAINER"), optional=True).str.contains(_CONTROLS)
    # The kind goes first: the last column tells whether the file is cut short.
    frame = table.frame.select(pl.when(control).then(pl.lit("control")).alias("kind"), pl.all())
    table = replace(table, frame=frame, titles=("kind", *table.titles))
    return ForeignTable("NimbleGen", table, spots, [reading], id="PROBE_ID", name="PROBE_ID")
