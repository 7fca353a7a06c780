"""GenePix array lists (GAL): what was printed where."""

import logging
import math
import re
from dataclasses import replace
from pathlib import Path

import polars as pl

from spotwise.formats.layouts.identities import kept_apart
from spotwise.formats.layouts.kinds import spot_kind
from spotwise.formats.layouts.positions import check_spot_count, read_positions, stops_in_a_block
from spotwise.formats.text.atf import read_records, write_atf
from spotwise.formats.text.table import Table, read_table
from spotwise.model import POSITION, Block, BlockGeometry, Layout

log = logging.getLogger(__name__)


def read_gal(path: Path) -> Layout:
    """Read a GAL file, or any table with the columns Block, Row, Column and ID or Name."""
    table = read_table(path, required=[*POSITION, ("id", "name")])
    records = read_records(table.preamble)
    identifier, name = pl.col("id"), pl.col("name")
    spots = (
        read_positions(table)
        .with_columns(
            id=table.text("id", optional=True),
            name=table.text("name", optional=True),
            type=table.text("ControlType", optional=True),
        )
        .lazy()
        .with_columns(id=identifier.fill_null(name))
        .with_columns(pl.col("id", "name", "type").fill_null(""))
        .select(*POSITION, identifier, name, kind=spot_kind(identifier, name, pl.col("type")))
        .collect()
    )
    if (spots["kind"] == "empty").all():
        raise table.error("every spot is blank or empty; fill in the ID column")
    block_type = records.get("blocktype")
    staggered = block_type not in ("0", "0.0") if block_type else None
    return Layout(_blocks(spots, records, table), kept_apart(spots), staggered)


def write_gal(layout: Layout, path: Path) -> None:
    """Write a GAL file. Its ControlType column keeps each spot's kind."""
    records = {"Type": "GenePix ArrayList V1.0", "BlockCount": str(len(layout.blocks))}
    if layout.staggered is not None:
        records["BlockType"] = "3" if layout.staggered else "0"
    for block in layout.blocks:
        if at := block.geometry:
            across, down = (block.columns, at.column_pitch), (block.rows, at.row_pitch)
            values = (at.x, at.y, at.diameter, *across, *down)
            records[f"Block{block.number}"] = ", ".join(f"{value:.8g}" for value in values)
    frame = layout.spots.lazy().select(
        Block="block",
        Row="row",
        Column="column",
        ID="id",
        Name="name",
        ControlType=pl.col("kind").replace("gene", "false"),
    )
    write_atf(records, frame, path)


def _blocks(spots: pl.DataFrame, records: dict[str, str], table: Table) -> tuple[Block, ...]:
    """Each block as its record declares it or, with no record, as large as its rows show."""
    declared = {
        int(key[5:]): block
        for key, value in records.items()
        if re.fullmatch(r"block[0-9]{1,9}", key) and (block := _declared(int(key[5:]), value))
    }
    reach = spots.group_by("block").agg(pl.col("row", "column").max()).sort("block")
    blocks = dict(declared)
    for number, rows, columns in reach.iter_rows():
        block = blocks.setdefault(number, Block(number, rows, columns))
        if rows > block.rows or columns > block.columns:
            outside = (spots["row"] > block.rows) | (spots["column"] > block.columns)
            raise table.error(
                f"the spot lies outside block {number}, whose Block{number} record gives "
                f"{block.rows} rows and {block.columns} columns; correct the record or the row",
                (outside & (spots["block"] == number)).arg_true()[0],
            )
    check_spot_count(sum(block.rows * block.columns for block in blocks.values()), table)
    count = records.get("blockcount", "")
    expected = max(len(blocks), int(count) if re.fullmatch("[0-9]{1,9}", count) else 0)
    if len(reach) < expected and stops_in_a_block(spots):
        problem = f"the spots stop here, in block {len(reach)} of {expected}; the file is cut short"
        raise table.error(problem, -1)
    if len(reach) < expected:
        log.warning(
            "%s declares %d blocks but lists spots in %d; check that it is not cut short",
            *(table.path, expected, len(reach)),
        )
    ordered = tuple(blocks[number] for number in sorted(blocks))
    origins = {(block.geometry.x, block.geometry.y) for block in ordered if block.geometry}
    if len(origins) == len(ordered):
        return ordered
    if any(re.fullmatch(r"block\d+", key) for key in records):
        log.warning("%s: not every block has a usable Block record, so none is used", table.path)
    return tuple(replace(block, geometry=None) for block in ordered)


def _declared(number: int, record: str) -> Block | None:
    try:
        values = [float(value) for value in re.findall(r'[^\s,;"]+', record)]
        x, y, diameter, columns, column_pitch, rows, row_pitch = values
    except ValueError:
        return None
    if not all(map(math.isfinite, values)) or min(number, rows, columns) < 1:
        return None
    # A single row or column has no spacing of its own, and some arrayers write 0 for it.
    column_pitch = column_pitch or (row_pitch if columns == 1 else 0)
    row_pitch = row_pitch or (column_pitch if rows == 1 else 0)
    usable = min(diameter, column_pitch, row_pitch) > 0
    geometry = BlockGeometry(x, y, column_pitch, row_pitch, diameter) if usable else None
    return Block(number, int(rows), int(columns), geometry)
