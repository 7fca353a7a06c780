"""Each block's origin, and the odds that it is not a row or a column off."""

from dataclasses import dataclass, replace

import numpy as np

from spotwise.image.grid.arrange import Arrangement
from spotwise.image.grid.evidence import (
    FINE,
    REACH,
    Evidence,
    at_sites,
    chance,
    expected_presence,
    log_odds_weights,
    shifted_sums,
    slide,
    with_blobs_moved,
)
from spotwise.image.grid.positions import Positions, fit_positions
from spotwise.image.grid.regularity import Forecast, forecast
from spotwise.image.grid.settle import Choices, overlap, settle
from spotwise.image.grid.whole import CERTAIN, WholeShift, block_shift, whole_shift
from spotwise.model import Booleans, Floats, Integers

_SLIDES = np.arange(-REACH, REACH + 1)
_FIRST_WEIGHTS = np.array([0.0, 3.0, 4.5])
"""For empty positions, genes and controls, until the slide shows how each is lit."""
_FIRST_SPREAD = 0.8
"""How far, in steps, the arrangement may be off."""


@dataclass(frozen=True)
class Placement:
    origins: Integers
    """In the evidence's samples."""
    margins: Floats
    """For each block, the log odds over the best other placement of it or of its line of blocks."""
    support: Floats
    """For each block, the log odds that there are spots at all."""
    whole: WholeShift
    chance: float
    evidence: Evidence
    """With every block straightened."""
    positions: Positions


@dataclass(frozen=True)
class _Search:
    evidence: Evidence
    arrangement: Arrangement
    pins: dict[int, Integers]

    def support(self, origins: Integers) -> Floats:
        """Poisson log odds: a handful of landmarks among many dark spots is support enough."""
        sites, printed = self.evidence.sites, self.evidence.sites.kind > 0
        total = np.bincount(sites.block, at_sites(self.evidence, origins) * printed)
        by_chance = chance(self.evidence, origins) * np.bincount(sites.block, printed) + 1e-9
        total = np.maximum(total, by_chance)
        return np.asarray(total * np.log(total / by_chance) - (total - by_chance))

    def seen(self, origins: Integers) -> Booleans:
        support = self.support(origins)
        seen = support >= min(CERTAIN, support.max() / 4)
        seen[list(self.pins)] = True
        return np.asarray(seen)

    def forecast(
        self, origins: Integers, seen: Booleans, group: Integers | None = None
    ) -> Forecast:
        group = np.arange(len(origins)) if group is None else group
        return forecast(self.arrangement, self.evidence.sites.shapes, origins / FINE, seen, group)


def place(evidence: Evidence, arrangement: Arrangement, pins: dict[int, Integers]) -> Placement:
    """Alternate between placing blocks and learning from them where blocks lie and what is lit."""
    sites, search = evidence.sites, _Search(evidence, arrangement, {})
    origins = evidence.samples(arrangement.origins)
    if pins:
        apart = np.median([pin - origins[block] for block, pin in pins.items()], axis=0)
        origins += np.where(np.abs(apart) > 3 * FINE, apart, 0).astype(int)

    # Leaning towards the first rows and columns makes partly printed blocks agree with each other.
    lean = np.column_stack([sites.column, sites.row]) / sites.shapes[sites.block] @ [0.03, 0.1]
    lean = (_FIRST_WEIGHTS[sites.kind] * (1 - lean)).astype(np.float32)
    means = np.zeros((len(origins), 1, 2))
    vague = Forecast(np.ones((len(origins), 1)), means, means + _FIRST_SPREAD**2)
    origins = _slide_blocks(search, origins, vague, lean)[0]
    if not pins:
        origins += block_shift(evidence, origins, arrangement.lines)
    expectation = search.forecast(origins, search.seen(origins))
    origins = _slide_blocks(search, origins, expectation, lean)[0]

    # Outer lines decide a block's place, and they are the first to miss a rigid lattice.
    fitted_at, positions = origins, fit_positions(evidence, origins)
    search = replace(search, evidence=with_blobs_moved(evidence, positions.straighten))
    seen = search.seen(origins)
    origins = _slide_blocks(search, origins, search.forecast(origins, seen), lean)[0]
    for _ in range(8):
        whole = whole_shift(search.evidence, origins, pins)
        origins = origins + whole.shift
        if np.abs(whole.shift).max() < 2 * FINE:
            break

    search = replace(search, pins=pins)
    shown = whole.blank.shown(sites)
    flat = _FIRST_WEIGHTS[sites.kind] * shown
    origins = _move_lines(search, origins, seen, flat)[0]
    for _ in range(3):
        floor, seen = chance(search.evidence, origins), search.seen(origins)
        by_kind, by_site = (
            log_odds_weights(expected, floor)
            for expected in expected_presence(
                sites, at_sites(search.evidence, origins), floor, shown
            )
        )
        before = origins
        origins, margins = _slide_blocks(search, origins, search.forecast(origins, seen), by_site)
        # Blocks that are wrong together would teach each other the wrong pattern of sites.
        origins, line_margins = _move_lines(search, origins, seen, by_kind)
        if np.abs(origins - before).max() <= 1:
            break
    if np.abs(origins - fitted_at).max() > 1:
        positions = fit_positions(evidence, origins)
    margins, support = np.minimum(margins, line_margins), search.support(origins)
    return Placement(origins, margins, support, whole, floor, search.evidence, positions)


def _slide_blocks(
    search: _Search, origins: Integers, expectation: Forecast, weights: Floats
) -> tuple[Integers, Floats]:
    """Slide each block to its most probable place. Also returns its margin over other places."""
    predicted = origins + expectation.move * FINE
    # Search round the prediction, but keep the last answer and its neighbours in view.
    centres = np.rint(predicted).astype(int).clip(origins - FINE, origins + FINE)
    for block, pin in search.pins.items():
        centres[block] = pin
    data = slide(search.evidence, centres, weights)
    tried = centres[:, :, None] + _SLIDES
    prior = expectation.log_density((tried - origins[:, :, None]) / FINE)
    for block in search.pins:
        close = np.abs(_SLIDES) <= FINE / 3
        prior[block], predicted[block] = (
            np.where(close & close[:, None], 0, -np.inf),
            centres[block],
        )
    shapes = search.evidence.sites.shapes
    price = 2 * data.max(axis=(1, 2)) / shapes.prod(axis=1)
    return settle(Choices(tried, data + prior, price, shapes, search.arrangement.ideal), predicted)


def _move_lines(
    search: _Search, origins: Integers, seen: Booleans, weights: Floats
) -> tuple[Integers, Floats]:
    """A row or column of blocks can be wrong together, each block vouching for the next.

    Move such lines by a step while that is better, and return each block's least margin.
    """
    evidence, shapes = search.evidence, search.evidence.sites.shapes
    steps = evidence.lattice.sites(*np.array([[0, 0, 0, 1, -1], [0, 1, -1, 0, 0]]))
    shifts, each = (steps * FINE).astype(int), np.arange(len(steps))
    for rounds_left in range(int(search.arrangement.lines.max()) + 1, -1, -1):
        data = shifted_sums(evidence, origins, shifts, evidence.sites.block, len(origins), weights)
        price = 2 * data[:, 0] / shapes.prod(axis=1)
        margins, best = np.full(len(origins), np.inf), (0.0, origins)
        for line in search.arrangement.lines.T:
            if line.max() == 0 or line.max() + 1 == len(origins):
                continue
            moves = np.broadcast_to(steps.T, (line.max() + 1, 2, len(steps)))
            posterior = search.forecast(origins, seen, line).log_density(moves)[:, each, each]
            shared = overlap(origins, shifts, shapes, search.arrangement.ideal, line)
            np.add.at(posterior, line, data - price[:, None] * shared)
            posterior[line[list(search.pins)], 1:] = -np.inf
            lead = posterior[:, 0] - posterior[:, 1:].max(axis=1)
            margins = np.minimum(margins, lead[line])
            if lead.min() < best[0]:
                worst = lead.argmin()
                best = (
                    lead.min(),
                    origins + (line == worst)[:, None] * shifts[posterior[worst].argmax()],
                )
        if best[0] == 0 or not rounds_left:
            break
        origins = best[1]
    return origins, margins
