"""Reasons not to believe a fitted grid. Each is an error that says what to check."""

import logging
from dataclasses import replace

import numpy as np

from spotwise.errors import DOUBT, GridError
from spotwise.image.grid.arrange import Arrangement
from spotwise.image.grid.evidence import FINE, Evidence, at_sites, owners
from spotwise.image.grid.place import Placement
from spotwise.image.grid.sites import EMPTY
from spotwise.image.grid.whole import CERTAIN, kind_scores
from spotwise.model import Booleans, Floats

log = logging.getLogger(__name__)

MOST_OFF = 0.3
CHECK = "Check the layout or the counts (rows x columns), and `turn` and `mirror`."


def has_spots(placement: Placement) -> None:
    """Sliding a block over dust always finds a speck or two; real blocks do far better."""
    if placement.whole.score < 15 + 2.5 * len(placement.origins):
        raise GridError(
            f"the spots of the layout are no brighter than the rest of the slide. {CHECK}"
        )


def explains_spots(
    evidence: Evidence,
    arrangement: Arrangement,
    placement: Placement,
    printed: Booleans,
    *,
    pinned: list[int],
) -> None:
    """Spots in rows and columns that the grid leaves out mean that it is not this slide's.

    A pinned block goes where the user put it, so what it leaves out only earns a warning.
    """
    matched = np.zeros(len(printed), bool)
    matched[placement.positions.blob[placement.positions.blob >= 0]] = True
    explained, left = np.count_nonzero(printed & matched), printed & ~matched
    inside = owners(evidence, placement.origins) >= 0
    near = owners(evidence, placement.origins, margin=1.6)
    beside, by_pins = (near >= 0) & ~inside, np.isin(near, pinned)
    if (count := np.count_nonzero(left & by_pins)) > 0.5 * evidence.sites.shapes.min():
        log.warning(
            DOUBT + "%d spots in or beside pinned blocks lie on no position. Check the pins.", count
        )
    left &= ~by_pins
    # What one line too few in each block, or one line of blocks too few, would leave over.
    line = explained / evidence.sites.shapes.max()
    line_of_blocks = explained / (arrangement.lines.max() + 1)
    for where, stray, allowed in (
        ("between the grid's positions", inside, 0.25 * explained),
        ("just outside the blocks", beside, 0.25 * line),
        ("away from the blocks", ~inside & ~beside & (not pinned), 0.3 * line_of_blocks),
    ):
        if (count := np.count_nonzero(left & stray)) > max(allowed, 2):
            x, y = evidence.blobs.xy[left & stray][count // 2]
            raise GridError(
                f"{count:,} spots lie {where}, one at x {x:.0f}, y {y:.0f}. {CHECK} "
                "If the slide carries several arrays, set `arrays`."
            )


def with_lines_left_out(evidence: Evidence, placement: Placement, in_line: Booleans) -> Placement:
    """A block with a line of spots right beside it that nothing explains is in doubt."""
    sites, origins = evidence.sites, placement.origins
    stray = in_line & (owners(evidence, origins) < 0)
    stray[placement.positions.blob[placement.positions.blob >= 0]] = False
    owner = owners(evidence, origins, margin=1.5)
    stray &= owner >= 0
    owner, count = owner[stray], len(origins)
    relative = evidence.steps[stray] - origins[owner] / FINE
    # Left, above, right, below: a stray must lie on the next line, and in step with the others.
    beside = np.abs(np.hstack([relative + 1, relative - sites.shapes[owner]])) < 0.25
    phases = beside * np.exp(2j * np.pi * np.tile(relative[:, ::-1], 2))
    strays = np.zeros((count, 4), complex)
    np.add.at(strays, owner, phases)
    seen = (placement.positions.blob >= 0) & in_line[placement.positions.blob]
    in_a_line = np.bincount(sites.block, seen)[:, None] / np.tile(sites.shapes, 2)
    doubted = (np.abs(strays) >= np.maximum(0.4 * in_a_line, 3.5)).any(axis=1)
    return replace(placement, margins=np.where(doubted, 0, placement.margins))


def off_picture(placement: Placement, shape: tuple[int, int]) -> float:
    """The share of printed spots that would lie past the picture's edges."""
    sites = placement.evidence.sites
    xy = placement.positions.xy[(sites.kind != EMPTY) & placement.whole.blank.shown(sites)]
    return float(1 - on_picture(xy, shape).mean())


def is_on_picture(placement: Placement, shape: tuple[int, int]) -> None:
    if (off := off_picture(placement, shape)) >= MOST_OFF:
        raise GridError(
            f"at the spacing that the spots seem to have ({placement.evidence.lattice.spacing:.1f} "
            f"pixels), {off:.0%} of the layout would lie off the picture. {CHECK}"
        )


def is_countable(evidence: Evidence, placement: Placement) -> None:
    """Counts that were read from the picture need a picture in which most of the grid shows."""
    seen = (placement.positions.blob >= 0) & (
        evidence.blobs.presence[placement.positions.blob] > 0.3
    )
    if seen.mean() < 0.3 or np.mean(placement.margins < CERTAIN) > 0.1:
        raise GridError(
            "the blocks are too unclear to count. Give a layout, or `blocks` and `spots`."
        )


def is_anchored(
    evidence: Evidence, arrangement: Arrangement, placement: Placement, shape: tuple[int, int]
) -> None:
    """With an outer line of blocks blank, the whole grid could as well lie a block further on."""
    origins, sites = placement.origins, evidence.sites
    usual = float(np.quantile(placement.support, 0.75))
    lit = placement.support > np.clip(CERTAIN, usual / 25, usual / 4)
    printed = np.bincount(sites.block, sites.kind != EMPTY) > 0
    for line, spacing, noun in zip(
        arrangement.lines.T, arrangement.spacing, ("column", "row"), strict=True
    ):
        blank = (np.bincount(line, lit) == 0) & (np.bincount(line, printed) > 0)
        if spacing == "free" and blank.any():
            raise GridError(
                f"a {noun} of blocks shows no spots and they are unevenly spaced, so it is unclear "
                "which block is which. Give a layout with the position of every block."
            )
        for end, inner in ((0, 1), (line.max(), line.max() - 1)):
            if line.max() == 0 or not blank[end]:
                continue
            step = origins[line == inner].mean(axis=0) - origins[line == end].mean(axis=0)
            centres = origins + (sites.shapes - 1) * FINE / 2
            here, moved = (evidence.pixels(centres + by) for by in (0, step))
            if on_picture(moved, shape).all() or not on_picture(here, shape).all():
                raise GridError(
                    f"the {'last' if end else 'first'} {noun} of blocks shows no spots, so it is "
                    f"unclear which block is which. {CHECK} If they are right, pin one block."
                )


def is_right_way_round(evidence: Evidence, arrangement: Arrangement, placement: Placement) -> None:
    """Where the layout has empty positions or controls, a flipped scan has them elsewhere."""
    sites, lines = evidence.sites, arrangement.lines
    counts = np.bincount(sites.kind, minlength=3)
    block_at = np.full(lines.max(axis=0) + 1, -1)
    block_at[tuple(lines.T)] = np.arange(len(lines))
    tidy = block_at.size == len(lines) and block_at.min() == 0
    if counts.max() == counts.sum() or not tidy or (sites.shapes != sites.shapes[0]).any():
        return
    width, height = sites.shapes[0]
    seen = at_sites(evidence, placement.origins).reshape(-1, height, width)[block_at.T]
    kind = sites.kind.reshape(-1, height, width)[block_at.T].ravel()
    flips = {
        "": (),
        "mirrored": (1, 3),
        "upside down": (0, 1, 2, 3),
        "flipped top to bottom": (0, 2),
    }
    sums = np.array([np.bincount(kind, np.flip(seen, axes).ravel(), 3) for axes in flips.values()])
    scores = kind_scores(sums.T.astype(float), counts, placement.chance)
    blind = kind_scores(np.asarray(seen.mean() * counts[:, None], float), counts, placement.chance)[
        0
    ]
    if scores.max() - blind > 4 * CERTAIN + 3 * max(scores[0] - blind, 0):
        raise GridError(
            "the empty positions and controls of the layout match the scan only if that is "
            f"{list(flips)[scores.argmax()]}."
        )


def is_decided(placement: Placement, evidence: Evidence) -> None:
    """Some doubtful blocks can be flagged; if most are in doubt there is no result."""
    whole = placement.whole
    x, y = evidence.pixels(placement.origins[0])
    remedy = (
        f"{CHECK} If they are right, pin a block; the first seems to start at x {x:.0f}, y {y:.0f}."
    )
    if whole.margin < CERTAIN:
        rows, columns = whole.rival
        raise GridError(
            f"the grid fits as well when moved by {abs(rows)} rows and {abs(columns)} columns. "
            + remedy
        )
    lit = placement.support >= min(CERTAIN, placement.support.max())
    if np.mean(placement.margins[lit] < CERTAIN) > 0.5:
        raise GridError(f"most blocks fit as well in another place. {remedy}")


def on_picture(xy: Floats, shape: tuple[int, int]) -> Booleans:
    return np.asarray(((xy >= 0) & (xy < shape[::-1])).all(axis=1))
