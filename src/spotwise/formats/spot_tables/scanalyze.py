"""ScanAlyze tables, which have positions but no ids."""

import re
from pathlib import Path

from spotwise.formats.layouts.positions import checked_positions
from spotwise.formats.scans.dyes import dyes_from_labels
from spotwise.formats.spot_tables.foreign_table import ChannelColumns, ForeignTable, marked
from spotwise.formats.text.table import read_table
from spotwise.model import Flag

SIGN = rb"(?im)^(?=.*\bGRID\b).*\bCH1I\b"
_REMARK = rb'(?mi)^[" ]*REMARK\b.*'


def read_scanalyze(path: Path, text: bytes, statistic: str | None) -> ForeignTable:
    """CH1 is Cy3 only by habit, so the dyes come from the names of the images."""
    table = read_table(path, required=["GRID", "ROW", "COL"], text=re.sub(_REMARK, b"", text))
    if statistic == "median":
        raise table.error("ScanAlyze gives no median of a spot; set `foreground` to mean")
    images = dict(re.findall(rb'(?mi)^[" ]*REMARK\W+CH([12]) IMAGE[\t,;" ]+([^\t\n"]*)', text))
    dyes = dyes_from_labels([images.get(n, b"").decode() for n in (b"1", b"2")])
    readings = [
        ChannelColumns(label, dye, table.numbers(f"{label}I"), table.numbers(f"{label}B"))
        for label, dye in zip(("CH1", "CH2"), dyes, strict=True)
    ]
    spots = checked_positions(table, *map(table.integers, ("GRID", "ROW", "COL")))
    if all(map(table.find, sides := ("LEFT", "RIGHT", "TOP", "BOT"))):
        left, right, top, bottom = map(table.numbers, sides)
        spots = spots.with_columns(
            x=(left + right) / 2, y=(top + bottom) / 2, diameter=right - left
        )
    return ForeignTable("ScanAlyze", table, spots, readings, {Flag.REJECTED: marked(table, "FLAG")})
