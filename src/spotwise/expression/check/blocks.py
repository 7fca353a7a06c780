"""Misplaced grids: compare each block of a slide with the same block of the other slides."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from spotwise.expression.check.finding import Finding, named
from spotwise.expression.check.pattern import (
    ALIKE,
    TIGHT,
    correlation,
    shifted,
    shifts,
    surely_exceeds,
)
from spotwise.expression.check.survey import Survey
from spotwise.model import Booleans, Floats, Integers

_REACH = 2
"""Rows or columns by which a block may be off and still be told where it belongs."""
_MOST_LINES = 4


@dataclass(frozen=True)
class Comparison:
    """One value a block."""

    placed: Floats
    """The correlation with the other slides as the block lies; NaN if they cannot tell."""
    best: Floats
    shift: Integers
    """(blocks, 2): the rows and columns to add to its positions for the `best` correlation."""
    spots: Integers
    """That the `best` correlation rests on."""


def compare_blocks(pattern: Floats, others: Floats) -> Comparison:
    """Correlate each block with the other slides', as it lies and at each small shift.

    Parameters
    ----------
    pattern
        A slide's pattern, as (blocks, rows, columns).
    others
        The sum of the other slides' patterns.
    """
    tried = shifts(pattern.shape, (_REACH, _REACH))
    scores = np.array([correlation(shifted(pattern, shift), others, (1, 2)) for shift in tried])
    spots = np.count_nonzero(pattern * others, axis=(1, 2))
    placed = np.where(spots > 0, scores[0], np.nan)
    shift = np.array(tried)[scores.argmax(axis=0)]
    overlap = np.prod(1 - np.abs(shift) / pattern.shape[1:], axis=1)
    return Comparison(placed, scores.max(axis=0), shift, (spots * overlap).astype(int))


def off_blocks(found: Comparison, usual: float) -> Booleans:
    """Mark the blocks that resemble the other slides only when shifted.

    Parameters
    ----------
    found
        From `compare_blocks`.
    usual
        A sound slide's correlation with the others.
    """
    improved = found.best > np.maximum(max(1.5 * ALIKE, 0.6 * usual), 1.25 * found.placed)
    off = improved & surely_exceeds(found.best, found.placed, found.spots)
    # On a slide that is unlike the others anyway, a few small blocks match by chance.
    rest = found.placed[~off & np.isfinite(found.placed)]
    return np.asarray(off & (off.sum() >= len(rest) or np.median(rest) > TIGHT))


def settled(survey: Survey, others: Floats) -> Survey:
    """The slide with its assumed blocks where the other slides show them to be, if they do.

    Parameters
    ----------
    survey
        The slide.
    others
        The sum of the other slides' patterns.
    """
    assumed = (survey.blocks["status"] == "assumed").to_numpy()
    blanks = survey.blocks.select(
        pl.max_horizontal(pl.max(f"blank_{one}"), pl.max(f"blank_{other}"), _REACH).alias(one)
        for one, other in (("above", "below"), ("left", "right"))
    )
    pattern, tried = survey.pattern[assumed], shifts(others.shape, blanks.row(0))
    scores = [(float(correlation(shifted(pattern, s), others[assumed])), s) for s in tried]
    (best, shift), (second, _), *_ = *sorted(scores, reverse=True), (0, None)
    if not (best > ALIKE and surely_exceeds(best, second, pattern.size)):
        return survey
    moved = np.where(assumed[:, None, None], shifted(survey.pattern, shift), survey.pattern)
    step = pl.Series(assumed).cast(pl.Int64)
    blocks = survey.blocks.with_columns(
        pl.col("status").replace("assumed", "settled"),
        row_shift=step * shift[0],
        column_shift=step * shift[1],
        row=pl.col("row") + step * shift[0],
        column=pl.col("column") + step * shift[1],
    )
    return replace(survey, pattern=moved, blocks=blocks)


def unsettled(survey: Survey) -> Iterator[Finding]:
    """A warning, if blank outer lines still leave the ids of some blocks in doubt.

    Parameters
    ----------
    survey
        The slide.
    """
    blocks = survey.blocks.filter(status="assumed")
    if len(blocks):
        first = blocks.row(0, named=True)
        text = (
            f"Outer rows or columns are blank in {named('block', blocks['block'].to_list())}, "
            "so the ids could be shifted, and no other slide settles it. One pin serves all "
            "slides of the print"
        )
        if survey.scanned:
            text += (
                f": add `{_pins(survey, blocks)[0]}` to the corrections if the first spot of block "
                f"{first['block']} that can be seen is in row {first['row']} and column "
                f"{first['column']}, or else put its true row and column in their place"
            )
        yield Finding(survey.slide.name, f"{text}.")


def block_findings(
    survey: Survey, found: Comparison, off: Booleans, unlike: Booleans
) -> Iterator[Finding]:
    """Warnings on the blocks that are shifted, unlike the others, or pinned in doubt.

    Parameters
    ----------
    survey
        The slide.
    found
        From `compare_blocks`.
    off
        Marks the blocks that match the other slides only when shifted.
    unlike
        Marks the blocks that match them at no shift.
    """
    if not (off.any() or unlike.any() or "overruled" in survey.blocks["status"]):
        return
    name = survey.slide.name
    blocks = _true_anchors(survey, found).with_columns(
        distance=pl.Series(map(_distance, found.shift)),
        off=off,
        unlike=unlike,
        confirmed=np.nan_to_num(found.placed) > np.maximum(ALIKE, found.best - 1e-9),
    )
    by_hand = pl.col("status").is_in(["pinned", "overruled"])
    if len(broken := blocks.filter(by_hand, pl.col("off") | pl.col("unlike"))):
        yield Finding(
            name,
            f"The pin puts {named('block', broken['block'].to_list())} where its spots do not "
            "match the other slides', so they have weight 0. Take the pin out of the corrections"
            f"{_lines(survey, broken.filter('off'), ', or replace it with ')}.",
        )
    if len(moved := blocks.filter(~by_hand, "off")):
        distances = ", or ".join(moved["distance"].unique(maintain_order=True))
        remedy = _lines(survey, moved, "Add to the corrections: ")
        yield Finding(
            name,
            f"The grid of {named('block', moved['block'].to_list())} is "
            f"{distances} off, judged by the other slides, so those spots have weight 0. "
            f"{remedy or 'Grid it again in the program that made the table'}.",
        )
    if odd := blocks.filter(~by_hand, "unlike")["block"].to_list():
        yield Finding(
            name,
            f"The spots of {named('block', odd)} do not resemble the other slides', so they have "
            "weight 0. Look for a bubble, a smear or a misplaced grid.",
        )
    doubted = blocks.filter(status="overruled", off=False, unlike=False, confirmed=False)
    if len(doubted):
        yield Finding(
            name,
            f"The pin of {named('block', doubted['block'].to_list())} overrules a grid that fitted "
            "well, and no other slide confirms it. Check the pin's row and column on the scan.",
        )


def _pins(survey: Survey, blocks: pl.DataFrame) -> list[str]:
    """The lines of a corrections file that put each block's anchor where `blocks` says it is."""
    name = survey.slide.name
    cell = name if re.fullmatch(r"[\w.-]+", name) else f'"{name}"'
    anchors = blocks.select(
        "block", "row", "column", pl.col("x", "y").round().cast(pl.Int64, strict=False)
    )
    return [" ".join(map(str, (cell, "pin", *anchor))) for anchor in anchors.rows()]


def _lines(survey: Survey, blocks: pl.DataFrame, lead: str) -> str:
    lines = _pins(survey, blocks) if survey.scanned else []
    more = " and the others in results/blocks.tsv" * bool(lines[_MOST_LINES:])
    return lead + ", ".join(f"`{line}`" for line in lines[:_MOST_LINES]) + more if lines else ""


def _distance(shift: Integers) -> str:
    steps = zip(np.abs(shift).tolist(), ("row", "column"), strict=True)
    return " and ".join(f"a {line}" if n == 1 else f"{n} {line}s" for n, line in steps if n)


def block_table(
    survey: Survey, found: Comparison, off: Booleans, unlike: Booleans, rows: Sequence[int]
) -> pl.DataFrame:
    """A slide's rows of `Verdicts.blocks`, and `usable`.

    Parameters
    ----------
    survey
        The slide.
    found
        From `compare_blocks`.
    off
        Marks the blocks that match the other slides only when shifted.
    unlike
        Marks the blocks that match them at no shift.
    rows
        The rows that lose their weight in all blocks.
    """
    lines = pl.Series([None] * len(off), dtype=pl.String)
    if survey.scanned and off.any():
        lines.scatter(np.flatnonzero(off), _pins(survey, _true_anchors(survey, found).filter(off)))
    return survey.blocks.select(
        slide=pl.lit(survey.slide.name),
        block=pl.col("block").cast(pl.Int64),
        grid="status",
        resemblance=pl.Series(found.placed, nan_to_null=True),
        used=~pl.Series(off | unlike) & ~pl.col("status").is_in(["assumed", "uncertain"]),
        row_shift="row_shift",
        column_shift="column_shift",
        lost_rows=pl.lit(" ".join(map(str, rows)) or None, pl.String),
        correction=lines,
        usable="usable",
    )


def _true_anchors(survey: Survey, found: Comparison) -> pl.DataFrame:
    """The blocks, each with the true row and column of the spot at its `x` and `y`."""
    return survey.blocks.with_columns(
        row=pl.col("row") + found.shift[:, 0], column=pl.col("column") + found.shift[:, 1]
    )
