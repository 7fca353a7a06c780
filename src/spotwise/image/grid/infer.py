"""The counts of blocks, rows and columns, read from the picture alone."""

from dataclasses import replace

import numpy as np

from spotwise.errors import GridError
from spotwise.image.grid.evidence import FINE, Evidence, nearest_owners
from spotwise.image.grid.profiles import BINS, Profiles, blur
from spotwise.model import Booleans, Floats, Integers

_CLEAR_GAPS = 5.0
_OUTSIDE = 3
"""Lines looked at beyond each edge of the blocks."""


def guess_counts(view: Profiles, axis: int, known: int | None) -> tuple[int, float]:
    """The number of blocks along an axis, from the breaks between them, and a block's size."""
    # A block's last line has no neighbour further on, so even blocks that touch leave a gap.
    onward, last = (
        replace(view, weights=view.weights * chosen).along(axis, margin=3)[1]
        for chosen in (
            view.continues[:, axis],
            ~view.continues[:, axis] & view.continues[:, 1 - axis],
        )
    )
    if not onward.any():
        raise GridError("the spots are too few to count. Give a layout, or `blocks` and `spots`.")
    # A box one step wide makes an unbroken run of lines flat.
    density, ends = (blur(np.convolve(each, np.ones(BINS), "same"), 0.2) for each in (onward, last))
    typical = np.quantile(density, 0.5, weights=density, method="inverted_cdf")
    lit = _main_stretch(density > 0.2 * typical, density)
    length = lit.stop - lit.start
    running = np.concatenate([[0], density[lit].cumsum()])
    # The log odds that a line is a block's last, from the share of its spots that end there.
    rate = (last.sum() + 1) / (last.sum() + onward.sum() + 2)
    ending = (ends * np.log(0.75 / rate) + density * np.log(0.25 / (1 - rate)))[lit.start :]
    ending = np.maximum(ending, _phase_jumps(view.along(axis, margin=3)[1])[lit.start :])
    # Chance dips are as deep as the spots are few; a printed slide also has dim lines.
    noise = 1 / typical + 0.02

    best = (-np.inf, known, length / known) if known else (_CLEAR_GAPS, 1, float(length))
    for count in range(2, length // (2 * BINS) + 1):
        if known and count != known:
            continue
        gaps = np.arange(1, min(length // (count - 1) - 2 * BINS, 3 * length // count))[:, None]
        if not len(gaps):
            continue
        step = (length + gaps) / count
        stops = np.rint(step * np.arange(1, count)).astype(int).clip(0, length)
        starts = (stops - gaps).clip(0, length)
        # How much emptier than half the typical density each supposed gap is.
        deficit = (0.5 * gaps - (running[stops] - running[starts]) / typical) / BINS / noise
        breaks = deficit + np.maximum(ending[starts + BINS // 2], 0) - 1
        scores = np.where(breaks > 0, breaks, 3 * breaks).sum(axis=1)
        at = int(scores.argmax())
        best = max(best, (float(scores[at]), count, float(step[at, 0] - gaps[at, 0])))
    return best[1], best[2] / BINS + 1


def _phase_jumps(profile: Floats) -> Floats:
    """Evidence, at each bin, that the lines after it are out of step with those before."""
    running = np.cumsum(profile * np.exp(2j * np.pi * np.arange(len(profile)) / BINS))
    at = np.arange(len(profile)) + BINS // 2
    early, now, late = (running.take(at + steps * BINS, mode="clip") for steps in (-3, 0, 3))
    apart = np.abs(now - early) + np.abs(late - now)
    lost = apart - np.abs(late - early)
    # A lattice that is slightly off also drifts, but by less.
    return np.asarray(lost * (lost > 0.1 * apart))


def _main_stretch(lit: Booleans, density: Floats) -> slice:
    """From the first run of lit bins to the last, leaving out runs that hold next to nothing."""
    edges = np.flatnonzero(np.diff(lit, prepend=False, append=False)).reshape(-1, 2)
    weights = np.array([density[start:stop].sum() for start, stop in edges])
    kept = edges[weights > 0.1 * np.quantile(weights, 0.5, weights=weights, method="inverted_cdf")]
    return slice(kept[0, 0], kept[-1, 1])


def lit_extent(evidence: Evidence, origins: Integers, floor: float) -> tuple[int, int]:
    """Rows and columns from the first line that shows spots to the last, over all blocks."""
    lattice, shape = evidence.lattice, evidence.sites.shapes[0]
    owner = nearest_owners(evidence, origins, _OUTSIDE)
    relative = evidence.steps[owner >= 0] - origins[owner[owner >= 0]] / FINE
    row, column = lattice.nearest(relative)
    close = np.hypot(*(relative - lattice.sites(row, column)).T) < 0.25
    presence = evidence.blobs.presence[owner >= 0] * close
    extent = []
    for axis, (line, other) in enumerate(((column, row), (row, column))):
        size, length = shape[axis], shape[1 - axis]
        counted = (other >= 0) & (other < length) & (line >= -_OUTSIDE) & (line < size + _OUTSIDE)
        sums = np.bincount(line[counted] + _OUTSIDE, presence[counted], size + 2 * _OUTSIDE)
        by_chance = 1.6 * floor * length * len(origins)
        lit = np.flatnonzero(sums > 2 * by_chance + 3 * np.sqrt(by_chance) + 0.03 * sums.max())
        extent.append(int(np.ptp(lit)) + 1 if len(lit) else int(size))
    return extent[1], extent[0]
