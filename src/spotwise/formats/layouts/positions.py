"""The block, row and column of a table's rows."""

import polars as pl

from spotwise.errors import InputError
from spotwise.formats.text.table import Table
from spotwise.model import MAX_SPOTS, POSITION


def read_positions(table: Table) -> pl.DataFrame:
    """`block row column` as Int32, each from 1, with no position twice."""
    return checked_positions(table, *map(table.integers, POSITION))


def checked_positions(table: Table, blocks: pl.Series | None, *within: pl.Series) -> pl.DataFrame:
    """The same from a table's blocks, rows and columns. With no blocks, the slide is one."""
    if table.frame.is_empty():
        raise table.error("no spots are listed below the titles")
    check_spot_count(len(table.frame), table)
    places = (pl.ones(len(table.frame), eager=True) if blocks is None else blocks, *within)
    for numbers in places:
        table.refuse(numbers < 1, numbers, "is below 1, where counting starts")
    positions = pl.DataFrame(dict(zip(POSITION, places, strict=True))).cast(pl.Int32)
    block, row, column = (pl.col(name).cast(pl.Int128) for name in POSITION)
    keys = positions.select((block * 2**31 + row) * 2**31 + column).to_series()
    if (keys.sort().diff() == 0).any():
        again = (~keys.is_first_distinct()).arg_true()[0]
        first = table.lines[(keys == keys[again]).arg_true()[0]]
        place = "block {}, row {}, column {}".format(*positions.row(again))
        raise table.error(f"{place} is already on line {first}; list each position once", again)
    return positions


def stops_in_a_block(positions: pl.DataFrame) -> bool:
    """Whether the rows go through whole blocks of one shape, then stop within a row of the last."""
    blocks = positions.group_by("block", maintain_order=True).agg(
        pl.col("row", "column").max(), spots=pl.len()
    )
    *whole, (_, _, _, spots) = blocks.rows()
    if len(shapes := {block[1:] for block in whole}) != 1:
        return False
    rows, columns, full = shapes.pop()
    _, row, column = positions.row(-1)[:3]
    in_order = spots == (row - 1) * columns + column
    return bool(full == rows * columns > spots and in_order and column < columns)


def check_spot_count(count: int, table: Table) -> None:
    if count > MAX_SPOTS:
        raise InputError(
            table.path,
            f"describes {count:,} positions, past the limit of {MAX_SPOTS:,}; "
            "check its block, row and column numbers",
        )
