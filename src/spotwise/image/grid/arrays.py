"""Slides that carry several arrays, each its own sample."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from spotwise.errors import SpotwiseError
from spotwise.image.grid.rough import plans
from spotwise.model import MAX_BLOCKS, MAX_SPOTS, Block, Grid, Integers, Layout


@dataclass(frozen=True)
class Reading:
    """One way to understand a layout. Both are None where there is no layout."""

    slide: Layout | None
    """Of everything on the slide."""
    own: Layout | None
    """Of the array that is asked for."""
    members: Integers | None = None
    """Which blocks of `slide` those are, by index, if not all."""

    def cut(self, grid: Grid) -> Grid:
        """The array's part of the slide's grid, under its own block numbers."""
        if self.members is None or self.slide is None or self.own is None:
            return grid
        old = [self.slide.blocks[index].number for index in self.members]
        new = _renumber(old, [block.number for block in self.own.blocks])
        spots, blocks = (
            table.filter(pl.col("block").is_in(old))
            .with_columns(new)
            .sort("block", maintain_order=True)
            for table in (grid.spots, grid.blocks)
        )
        return replace(grid, spots=spots, blocks=blocks)


def readings(layout: Layout | None, arrays: tuple[int, int], array: int | None) -> list[Reading]:
    """A layout may describe one array or them all. The likelier comes first; the scan decides."""
    count = arrays[0] * arrays[1]
    if count == 1 and array in (None, 1):
        return [Reading(layout, layout)]
    if count == 1:
        raise SpotwiseError(f"array {array} is asked for; set `arrays` to their rows x columns")
    if array is None or not 1 <= array <= count:
        raise SpotwiseError(
            f"the slide carries {count} arrays; say which with `array`, 1 to {count}"
        )
    if layout is None:
        raise SpotwiseError("`arrays` needs a layout, or `blocks` and `spots` of one array")
    if count > MAX_BLOCKS or count * len(layout.spots) > MAX_SPOTS:
        raise SpotwiseError(
            f"{count:,} such arrays are past the limits of {MAX_BLOCKS:,} blocks and "
            f"{MAX_SPOTS:,} spots a slide; check `arrays`"
        )
    order = _block_matrix(layout, arrays)
    repeated = _repeated(layout, order, arrays, array - 1)
    if order.shape[0] % arrays[0] or order.shape[1] % arrays[1]:
        return [repeated]
    members = _split(order, arrays)
    divided = Reading(layout, _part(layout, members[array - 1]), members[array - 1])
    return [divided, repeated] if _all_alike(layout, members) else [repeated, divided]


def _block_matrix(layout: Layout, arrays: tuple[int, int]) -> Integers:
    """The blocks' indices, as they stand in rows and columns."""
    count = len(layout.blocks)
    order, shape = np.arange(count), layout.arrangement
    if layout.blocks[0].geometry:
        lines = plans(layout)[0].lines
        order, shape = np.lexsort(lines.T), (lines[:, 1].max() + 1, lines[:, 0].max() + 1)
    elif shape is None:
        shape = (1, 1) if count == 1 else arrays
    if shape[0] * shape[1] != count:
        raise SpotwiseError(
            "`arrays` needs blocks that stand in rows and columns, and the layout does not say "
            "how they do; give `blocks` too"
        )
    return order.reshape(shape)


def _split(matrix: Integers, arrays: tuple[int, int]) -> Integers:
    """(array, n): each array's share of a matrix of blocks."""
    parts = matrix.reshape(arrays[0], len(matrix) // arrays[0], arrays[1], -1)
    return parts.transpose(0, 2, 1, 3).reshape(arrays[0] * arrays[1], -1)


def _repeated(layout: Layout, order: Integers, arrays: tuple[int, int], index: int) -> Reading:
    down, across = order.shape[0] * arrays[0], order.shape[1] * arrays[1]
    members = np.empty((arrays[0] * arrays[1], order.size), int)
    members[:, order.ravel()] = _split(np.arange(down * across).reshape(down, across), arrays)
    numbers = [block.number for block in layout.blocks]
    blocks = {
        int(at): Block(int(at) + 1, block.rows, block.columns)
        for array in members
        for at, block in zip(array, layout.blocks, strict=True)
    }
    spots = pl.concat(
        layout.spots.with_columns(_renumber(numbers, (array + 1).tolist())) for array in members
    )
    slide = Layout(
        tuple(blocks[at] for at in sorted(blocks)), spots, layout.staggered, (down, across)
    )
    return Reading(slide, layout, members[index])


def _part(slide: Layout, members: Integers) -> Layout:
    """Some blocks of a layout, numbered from 1."""
    old, new = [slide.blocks[index].number for index in members], list(range(1, len(members) + 1))
    spots = slide.spots.filter(pl.col("block").is_in(old)).with_columns(_renumber(old, new))
    blocks = (replace(slide.blocks[index], number=n) for n, index in zip(new, members, strict=True))
    return Layout(tuple(blocks), spots, slide.staggered)


def _renumber(old: list[int], new: list[int]) -> pl.Expr:
    return pl.col("block").replace_strict(old, new, return_dtype=pl.Int32)


def _all_alike(layout: Layout, members: Integers) -> bool:
    """Whether each array's share of the layout lists much the same ids."""
    numbers = np.array([block.number for block in layout.blocks])
    genes = layout.spots.filter(pl.col("kind") == "gene")
    ids = [set(genes.filter(pl.col("block").is_in(numbers[array]))["id"]) for array in members]
    return all(2 * len(each & ids[0]) > len(each | ids[0]) for each in ids)
