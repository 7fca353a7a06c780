"""Moving all blocks together by whole rows and columns, which their regularity cannot judge."""

from dataclasses import astuple, dataclass

import numpy as np

from spotwise.image.grid.evidence import FINE, Evidence, at_sites, chance, divergence, shifted_sums
from spotwise.image.grid.sites import EMPTY, Sites
from spotwise.model import Booleans, Floats, Integers

CERTAIN = 4.6
"""Log odds of 100 to 1."""
_BUDGET = 10_000_000
"""Sites times shifts in one search."""


@dataclass(frozen=True)
class Blank:
    """Outer lines that show nothing in any block, although the layout has them as printed.

    Each is room for the grid to move: a blank row below could as well lie above.
    """

    above: int = 0
    below: int = 0
    left: int = 0
    right: int = 0

    def __bool__(self) -> bool:
        return any(astuple(self))

    def shown(self, sites: Sites) -> Booleans:
        """Which sites lie in the other lines."""
        columns, rows = sites.shapes.T
        down = (sites.row >= self.above) & (sites.row < (rows - self.below)[sites.block])
        across = (sites.column >= self.left) & (sites.column < (columns - self.right)[sites.block])
        return np.asarray(down & across)


@dataclass(frozen=True)
class WholeShift:
    shift: Integers
    """The best move, in samples."""
    score: float
    margin: float
    """Log odds over the best rival that nothing rules out."""
    rival: tuple[int, int]
    """The rows and columns by which that rival differs."""
    first_row: float
    """The mean presence in the blocks' first rows."""
    blank: Blank
    at_pins: bool
    """Whether the spots alone allow the blocks to lie where they are pinned."""


def whole_shift(evidence: Evidence, origins: Integers, pins: dict[int, Integers]) -> WholeShift:
    sites = evidence.sites
    reach = max(2, int(np.sqrt(_BUDGET / len(sites.kind)) / 2))
    across, down = np.minimum(sites.shapes.max(axis=0), reach)
    rows, columns = np.mgrid[-down : down + 1, -across : across + 1].reshape(2, -1)
    shifts = (evidence.lattice.sites(rows, columns) * FINE).astype(int)
    floor = chance(evidence, origins)
    counts = np.bincount(sites.kind, minlength=3)
    sums = shifted_sums(evidence, origins, shifts, sites.kind, 3)
    scores = kind_scores(sums, counts, floor)
    best = int(scores.argmax())

    # Two placements differ by lines that one of them leaves out. If both lines are blank their
    # scores still differ by the dust on them, the more so the longer they are.
    lit = np.clip(sums[1:, best].sum() / counts[1:].sum(), 2 * floor, 0.85)
    moved = np.abs([columns - columns[best], rows - rows[best]]).T @ sites.shapes.sum(axis=0)[::-1]
    dust = np.log(lit / (1 - lit) * (1 - floor) / floor) * np.sqrt(0.8 * floor * moved)
    tied = scores[best] - scores < np.maximum(CERTAIN, 3 * dust)
    excused = np.zeros(len(shifts), bool)
    wanted = np.median([origin - origins[block] for block, origin in pins.items()] or [0], axis=0)
    from_pins = np.hypot(*(shifts - wanted).T)
    if pins and tied.sum() > 1:
        best = int(np.where(tied, from_pins, np.inf).argmin())
        excused = tied
    else:
        # A print run that ends early leaves the last lines blank, never the first.
        best = int(np.flatnonzero(tied)[-1])
        # On a slide so faint that any line could pass for blank, that proves nothing.
        excused = tied.copy()
        for line, moves in ((sites.row, rows), (sites.column, columns)):
            mean, count = _first_line(evidence, origins + shifts[best], line)
            if (mean - floor) * count <= 1 + 6 * np.sqrt(0.8 * floor * count):
                excused &= moves == moves[best]
    excused[best] = True
    lower, further = rows[excused] - rows[best], columns[excused] - columns[best]
    blank = Blank(int(lower.max()), int(-lower.min()), int(further.max()), int(-further.min()))
    if not sites.kind[blank.shown(sites)].any():
        # If every line passes for blank, the ties say nothing of outer lines; only a pin holds.
        blank, excused = Blank(), excused if pins else np.arange(len(shifts)) == best
    rivals = np.where(excused, -np.inf, scores)
    rival = int(rivals.argmax())
    margin = scores[best] - rivals[rival]
    if tied[rival]:
        margin = min(margin, CERTAIN / 2)
    return WholeShift(
        shifts[best],
        float(scores[best]),
        float(margin),
        (int(rows[rival] - rows[best]), int(columns[rival] - columns[best])),
        _first_line(evidence, origins + shifts[best], sites.row)[0],
        blank,
        bool(pins and from_pins[best] < 0.6 * FINE),
    )


def block_shift(evidence: Evidence, origins: Integers, lines: Integers) -> Integers:
    """The best of staying and moving by one whole block, in samples.

    A faint outer line of blocks can lose to a label in the profiles, but not spot by spot.
    """
    nudges = np.mgrid[-1:2, -1:2].reshape(2, -1).T
    moves = [np.zeros(2)]
    for line in lines.T[lines.max(axis=0) > 0]:
        step = origins[line == line.max()].mean(axis=0) - origins[line == 0].mean(axis=0)
        moves += [step / line.max(), -step / line.max()]
    shifts = (np.rint(moves).astype(int)[:, None] + nudges).reshape(-1, 2)
    kind = evidence.sites.kind
    sums = shifted_sums(evidence, origins, shifts, kind, 3)
    scores = kind_scores(sums, np.bincount(kind, minlength=3), chance(evidence, origins))
    best = int(scores.argmax())
    clearly = scores[best] > scores[: len(nudges)].max() + CERTAIN
    return shifts[best] if clearly else np.zeros(2, int)


def kind_scores(sums: Floats, counts: Integers, floor: float) -> Floats:
    """Log odds from the presence summed by kind (kind, placement), each kind at its own rate."""
    means = sums / np.maximum(counts, 1)[:, None]
    # Empty positions may glow, but a placement earns nothing by having them outshine the rest.
    glow = np.minimum(means[EMPTY], means[1:].max(axis=0))
    means[EMPTY] = np.maximum(2 * glow - means[EMPTY], 0)
    return np.asarray(counts @ divergence(means, floor))


def _first_line(evidence: Evidence, origins: Integers, line: Integers) -> tuple[float, int]:
    """The mean presence in the first printed row or column of the layout, and its sites."""
    printed = evidence.sites.kind != EMPTY
    first = printed & (line == line[printed].min())
    return float(at_sites(evidence, origins)[first].mean()), int(first.sum())
