"""The user's corrections, checked against the layout."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from spotwise.errors import DOUBT, SpotwiseError
from spotwise.image.grid.arrays import Reading
from spotwise.image.grid.fit import Fit
from spotwise.image.grid.orientation import Orientation
from spotwise.image.grid.score import CERTAIN
from spotwise.model import POSITION, Correction, Floats, Layout

log = logging.getLogger(__name__)


def check_corrections(
    corrections: Sequence[Correction], layout: Layout, shape: tuple[int, int]
) -> None:
    blocks = {block.number: block for block in layout.blocks}
    for correction in corrections:
        what = f"a correction ({correction.action}, block {correction.block})"
        block = blocks.get(correction.block)
        if block is None:
            raise SpotwiseError(f"{what} names no block of this slide; its last is {max(blocks)}")
        if (correction.row or 1) > block.rows or (correction.column or 1) > block.columns:
            raise SpotwiseError(
                f"{what} lies outside that block's {block.rows} rows and {block.columns} columns"
            )
        if not (0 <= (correction.x or 0) < shape[1] and 0 <= (correction.y or 0) < shape[0]):
            raise SpotwiseError(
                f"{what} points outside the {shape[1]} x {shape[0]} picture; x and y are pixels"
            )


def pins(
    corrections: Sequence[Correction], reading: Reading, turned: Orientation
) -> dict[int, Correction]:
    """By the block's index in the slide's layout, with upright coordinates."""
    numbers = [block.number for block in reading.own.blocks] if reading.own else None
    found = {}
    for pin in corrections:
        if pin.action == "pin" and (numbers is None or pin.block in numbers):
            index = numbers.index(pin.block) if numbers else pin.block - 1
            x, y = turned.upright(np.array([pin.x, pin.y]))
            at = index if reading.members is None else int(reading.members[index])
            found[at] = replace(pin, x=x, y=y)
    return found


def judge_pins(
    pinned: dict[int, Correction], fit: Fit, free: Fit | None, turned: Orientation
) -> dict[int, str]:
    """The status of each block that the pins decide, by index. Warns of those that overrule.

    Parameters
    ----------
    pinned
        As `pins` gives them.
    fit, free
        The grid with the pins, and without them if there is one.
    turned
        How the scan lies.
    """
    status = dict.fromkeys(pinned, "pinned")
    if free is None or fit.xy.shape != free.xy.shape:
        return status
    centres = fit.xy.mean(axis=(1, 2), dtype=float) - free.xy.mean(axis=(1, 2), dtype=float)
    moves = np.rint(free.placement.lattice.coordinates(centres))
    # Blank lines leave the blocks room to move, but only all together.
    allowed = moves.clip(free.placement.ties.min(axis=0), free.placement.ties.max(axis=0))
    shifts, votes = np.unique(allowed, axis=0, return_counts=True)
    moved = (moves != shifts[votes.argmax()]).any(axis=1) & (free.judgement.margins >= CERTAIN)
    for index in np.flatnonzero(moved).tolist():
        # A block that is not pinned was dragged along by one that is.
        status[index] = "overruled" if index in pinned else "uncertain"
        if index in pinned:
            log.warning(
                DOUBT
                + "A pin overrules a clear fit: %s. The pin is obeyed; check it on the overlay.",
                _disagreement(index, pinned[index], free, turned),
            )
    return status


def blame_pins(pinned: dict[int, Correction], free: Fit, turned: Orientation) -> str:
    """The message for a slide that has a grid, `free`, only without its pins."""
    misses = {
        index: np.hypot(*(_fitted(index, pin, free) - np.array([pin.x, pin.y])))
        for index, pin in pinned.items()
    }
    far = [index for index, miss in misses.items() if miss > free.placement.lattice.spacing / 3]
    named = "; ".join(_disagreement(index, pinned[index], free, turned) for index in far or pinned)
    return (
        f"a pin in the corrections leaves no credible grid, and there is one without pins: "
        f"{named}. Correct or remove the pin."
    )


def _fitted(index: int, pin: Correction, free: Fit) -> Floats:
    """Where the fit has the pinned spot, upright."""
    return np.asarray(free.xy[index, (pin.row or 1) - 1, (pin.column or 1) - 1])


def _disagreement(index: int, pin: Correction, free: Fit, turned: Orientation) -> str:
    given, found = turned.stored(np.array([(pin.x, pin.y), _fitted(index, pin, free)]))
    return (
        f"block {pin.block} has row {pin.row or 1}, column {pin.column or 1} pinned at "
        f"x {given[0]:.0f}, y {given[1]:.0f}, and the spots alone put it at "
        f"x {found[0]:.0f}, y {found[1]:.0f}"
    )


def rejected(corrections: Sequence[Correction], spots: pl.DataFrame) -> pl.Series:
    """Which spots the corrections reject."""
    places = {
        (each.block, each.row, each.column) for each in corrections if each.action == "reject"
    }
    chosen = pl.repeat(False, spots.height, eager=True)
    # One test for each kind of line: a spot, a row, a column or a block.
    for given in {tuple(part is not None for part in place) for place in places}:
        keys = [name for name, is_given in zip(POSITION, given, strict=True) if is_given]
        table = pl.DataFrame(
            [place for place in places if tuple(part is not None for part in place) == given],
            schema=dict.fromkeys(POSITION, pl.Int32),
            orient="row",
        )
        chosen |= spots.select(keys).to_struct().is_in(table.select(keys).to_struct().implode())
    return chosen
