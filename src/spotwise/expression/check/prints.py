"""Compare the slides of one layout with their consensus pattern."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
import polars as pl

from spotwise.expression.check import blocks
from spotwise.expression.check.finding import Finding
from spotwise.expression.check.pattern import (
    ALIKE,
    TIGHT,
    Turn,
    correlation,
    correlations,
    largest_group,
    surely_exceeds,
)
from spotwise.expression.check.rows import odd_rows, rows_finding
from spotwise.expression.check.survey import Survey, sampled
from spotwise.expression.check.turns import turn_by_pattern, turned_scan, turns_by_layout
from spotwise.model import Booleans, Floats, Integers

_FEWEST_SPOTS = 50


@dataclass
class PrintCheck:
    findings: list[Finding] = field(default_factory=list)
    blocks: list[pl.DataFrame] = field(default_factory=list)
    """For each slide that was compared, the rows of `Verdicts.blocks`."""
    resemblance: dict[str, float] = field(default_factory=dict)


class _Consensus:
    """The sum of the patterns of the slides that agree, in the blocks whose grid is trusted."""

    def __init__(self, surveys: Sequence[Survey], trusted: Sequence[str]) -> None:
        self.members = {one.slide.name: one for one in _largest_group(surveys)}
        self._trusted = trusted
        self._sum = sum(map(self._share, self.members.values()), np.zeros(()))

    def without(self, survey: Survey) -> Floats:
        own = self._share(survey) if survey.slide.name in self.members else 0
        rest = np.broadcast_to(self._sum - own, survey.pattern.shape)
        return np.where(np.abs(rest) > 1e-6, rest, 0).astype(np.float32)

    def remove(self, survey: Survey) -> None:
        if self.members.pop(survey.slide.name, None):
            self._sum = self._sum - self._share(survey)

    def _share(self, survey: Survey) -> Floats:
        status, usable = (survey.blocks[name].to_numpy() for name in ("status", "usable"))
        trusted = np.isin(status, self._trusted) & (usable > 0)
        return np.asarray(survey.pattern * trusted[:, None, None], np.float64)


def check_print(surveys: Sequence[Survey], *, alike: bool) -> PrintCheck:
    """Find turned scans, misplaced blocks, and slides or rows of another print.

    Parameters
    ----------
    surveys
        Slides of one layout.
    alike
        Whether sound slides resemble each other. If not, a slide or block is faulted only when a
        turn or a shift makes it match.
    """
    upside_down = {one.slide.name: turns for one in surveys if (turns := turns_by_layout(one))}
    surveys = _settled(surveys, upside_down)
    upright = [one for one in surveys if one.slide.name not in upside_down]
    # A pin is the likelier to be wrong, so pinned blocks are not what others are measured by.
    consensus = _Consensus(upright, ("ok", "settled"))
    result = PrintCheck(list(_turned(surveys, consensus, upside_down)))
    turned = {one.slide for one in result.findings if one.fails}
    surveys = [
        one for one in surveys if one.slide.name not in turned or one.slide.verdict == "pass"
    ]

    comparisons = {}
    for one in surveys:
        others = consensus.without(one)
        comparisons[one.slide.name] = blocks.compare_blocks(one.pattern, others)
        if (one.pattern * others).any():
            result.resemblance[one.slide.name] = float(correlation(one.pattern, others))
    usual = float(np.median([result.resemblance.get(name, 0) for name in consensus.members] or [0]))
    placed = [np.nan_to_num(comparisons[name].placed) for name in consensus.members]
    usual_blocks = np.median(placed, axis=0) if len(placed) > 2 else 0.0
    odd = odd_rows(list(consensus.members.values())) if alike else {}
    for one in surveys:
        name, found = one.slide.name, comparisons[one.slide.name]
        status, usable = (one.blocks[column].to_numpy() for column in ("status", "usable"))
        judged = ((usable > 0) | (status == "uncertain")) & (status != "assumed")
        off = blocks.off_blocks(found, usual) & judged
        unlike = np.zeros_like(off)
        if off.sum() >= len(off) / 2:
            result.findings += _unresolved_pair(one, consensus)
        elif alike and name in result.resemblance and "assumed" not in status:
            if other_print := _other_print(one, result.resemblance[name], usual, consensus):
                result.findings += other_print
            else:
                unlike = _unlike(found.placed, usual_blocks, found.spots) & judged & ~off
        result.findings += [*blocks.unsettled(one), *blocks.block_findings(one, found, off, unlike)]
        rows = [] if (off | unlike).sum() >= len(off) / 2 else odd.get(name, [])
        result.findings += [rows_finding(name, rows)] if rows else []
        result.blocks.append(blocks.block_table(one, found, off, unlike, rows))
    return result


def _settled(surveys: Sequence[Survey], upside_down: Collection[str]) -> list[Survey]:
    """Slides whose blank lines leave the ids in doubt are placed by those that leave none."""
    if not any("assumed" in one.blocks["status"] for one in surveys):
        return list(surveys)
    sure = [
        one
        for one in surveys
        if "assumed" not in one.blocks["status"] and one.slide.name not in upside_down
    ]
    known = _Consensus(sure, ("ok", "pinned", "overruled"))
    return [
        blocks.settled(one, known.without(one)) if "assumed" in one.blocks["status"] else one
        for one in surveys
    ]


def _turned(
    surveys: Sequence[Survey], consensus: _Consensus, upside_down: Mapping[str, list[Turn]]
) -> Iterator[Finding]:
    """They are taken out of the consensus. Of two slides that disagree, the first stays."""
    for one in reversed(surveys):
        if turn := turn_by_pattern(one.pattern, consensus.without(one)):
            yield turned_scan(one, [turn], "it resembles the other slides only when turned back")
            if one.slide.name not in upside_down:
                yield from _unresolved_pair(one, consensus)
            consensus.remove(one)
        elif turns := upside_down.get(one.slide.name):
            evidence = "the layout's empty positions are lit, and are dark when it is turned back"
            yield turned_scan(one, turns, evidence)


def _largest_group(surveys: Sequence[Survey]) -> list[Survey]:
    if not surveys:
        return []
    members = largest_group(
        correlations(np.array([sampled(one.pattern) for one in surveys])), ALIKE
    )
    return list(compress(surveys, members))


def _unlike(found: Floats | float, usual: Floats | float, spots: Integers | int) -> Booleans:
    return np.asarray((usual > TIGHT) & (found < usual / 3) & surely_exceeds(usual, found, spots))


def _other_print(one: Survey, found: float, usual: float, consensus: _Consensus) -> list[Finding]:
    name, spots = one.slide.name, len(one.print.spots)
    # With one channel there is no reference, which on two-channel slides looks the same on all.
    if _unlike(found, usual, spots) and (len(one.channels) > 1 or found < usual / 4):
        text = (
            f"It is of another print, or its hybridisation failed: its spots' brightness "
            f"correlates by {found:.2f} with the other slides', which correlate by {usual:.2f} "
            "among themselves. Give it a project with its own layout."
        ) + " If these are protein slides, set `assay: protein`." * (len(one.channels) == 1)
        return [Finding(name, text, fails=True)]
    if found < ALIKE and spots >= _FEWEST_SPOTS:
        text = (
            f"Its spots' brightness does not resemble the other slides' (r = {found:.2f}), as it "
            "would on one print. Check that all slides have this layout."
        )
        return [Finding(name, text), *_unresolved_pair(one, consensus)]
    return []


def _unresolved_pair(suspect: Survey, consensus: _Consensus) -> Iterator[Finding]:
    others = [name for name in consensus.members if name != suspect.slide.name]
    if len(others) == 1:
        yield Finding(
            others[0],
            f"It disagrees with slide {suspect.slide.name}, and no third slide says which of the "
            "two is right. Check its grid and its layout too.",
        )
