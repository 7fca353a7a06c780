"""Rotated or mirrored scans, on which the grid fits and every id is wrong."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import binom

from spotwise.expression.check.finding import Finding
from spotwise.expression.check.pattern import (
    TIGHT,
    Turn,
    compose_turns,
    correlation,
    orientations,
    surely_exceeds,
)
from spotwise.expression.check.survey import Survey
from spotwise.model import Floats

_DARK = 0.2
"""The share of the printed spots that count as dark."""
_CHANCE = 1e-5
"""That so many empty positions are dark in a scan that is turned the wrong way."""


def turns_by_layout(survey: Survey) -> list[Turn]:
    """The turns that would make the layout's empty positions dark, if they are lit as it lies.

    Parameters
    ----------
    survey
        The slide.
    """
    empty = survey.print.spread((survey.print.spots["kind"] == "empty").to_numpy()) == 1
    if not empty.any():
        return []
    dark = survey.pattern < np.quantile(survey.pattern[~empty], _DARK)
    scores: dict[Turn, float] = {}
    for (turn, now_dark), (_, also_empty) in zip(*map(orientations, (dark, empty)), strict=True):
        informative = empty & ~also_empty
        count, before, then = (
            informative.sum(),
            (dark & informative).sum(),
            (now_dark & informative).sum(),
        )
        if (
            before < count / 3
            and then > 2 * count / 3
            and binom.sf(then - 1, count, _DARK) < _CHANCE
        ):
            scores[turn] = max(scores.get(turn, 0), (now_dark & empty).sum())
    best = max(scores.values(), default=0)
    return [turn for turn, score in scores.items() if score > 0.9 * best]


def turn_by_pattern(pattern: Floats, others: Floats) -> Turn | None:
    """The turn that makes a slide resemble the others, if it does not as it lies.

    Parameters
    ----------
    pattern
        A slide's pattern, as (blocks, rows, columns).
    others
        The sum of the other slides' patterns.
    """
    scores = [(float(correlation(way, others)), turn) for turn, way in orientations(pattern)]
    best, turn = max(scores)
    placed = float(correlation(pattern, others))
    improves = best > max(TIGHT, 1.5 * placed) and surely_exceeds(best, placed, pattern.size)
    return turn if improves else None


def turned_scan(survey: Survey, turns: Sequence[Turn], evidence: str) -> Finding:
    """The failure of a turned scan, with its remedy.

    Parameters
    ----------
    survey
        The slide.
    turns
        Those that could put it right.
    evidence
        How the turn shows, as a clause.
    """
    slide = survey.slide
    if not survey.scanned:
        remedy = "Turn the scan, and grid it again in the program that made the table."
    else:
        cells = (compose_turns((slide.turn or 0, bool(slide.mirror)), turn) for turn in turns)
        rows = (
            f"`{turn}` under `turn` and `{'yes' if mirror else 'no'}` under `mirror`"
            for turn, mirror in cells
        )
        remedy = f"In its row of the sample sheet, write {', or else '.join(rows)}."
    how = " or ".join(dict.fromkeys("mirrored" if mirror else "turned" for _, mirror in turns))
    return Finding(slide.name, f"Its scan is {how}: {evidence}. {remedy}", fails=True)
