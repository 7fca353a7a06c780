"""Fit a layout to the blobs on one lattice."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from spotwise.errors import GridError
from spotwise.image.grid import verify
from spotwise.image.grid.arrange import Arrangement, arrangements
from spotwise.image.grid.blobs import Blobs
from spotwise.image.grid.evidence import Evidence, at_sites, gather
from spotwise.image.grid.infer import guess_counts, lit_extent
from spotwise.image.grid.lattice import Lattice
from spotwise.image.grid.place import Placement, place
from spotwise.image.grid.profiles import profiles
from spotwise.image.grid.refine import Company, find_company, refine
from spotwise.image.grid.sites import Sites, all_sites, counted_layout
from spotwise.image.grid.whole import CERTAIN, kind_scores
from spotwise.model import Correction, Layout


@dataclass(frozen=True)
class Fit:
    layout: Layout
    evidence: Evidence
    arrangement: Arrangement
    placement: Placement


@dataclass(frozen=True)
class Problem:
    """A slide, turned the right way up."""

    blobs: Blobs
    shape: tuple[int, int]
    pins: dict[int, Correction]
    """By block index."""
    blocks: tuple[int, int] | None = None
    """Rows and columns of blocks, where they are known and the spots are to be counted."""


@dataclass(frozen=True)
class Verdict:
    fit: Fit
    refusal: GridError | None
    explained: float
    """How many spots the grid accounts for, credible or not."""


def fit_grid(problem: Problem, lattice: Lattice, layout: Layout | None) -> Verdict:
    """Fit `layout`, or the counts that the blobs suggest, and judge the result."""
    if np.count_nonzero(problem.blobs.presence > 0.5) < 3:
        raise GridError("there is hardly anything that looks like a spot.")
    lattice, company = find_company(lattice, problem.blobs)
    trusted = replace(problem.blobs, presence=problem.blobs.presence * company.trust)
    problem = replace(problem, blobs=trusted)
    if layout is None:
        # Nothing says which way staggered spots were counted, so the closest lines are rows.
        fits = [_infer(problem, way, company) for way in lattice.packings()[:2]]
    else:
        sites = all_sites(layout)
        ways = refine(lattice, problem.blobs, sites.shapes.max(axis=0).min()).packings()
        ways = [way for way in ways if way.suits(layout)] or ways
        fits = [_fit(problem, way, layout, sites, company) for way in ways]
    on_picture = [
        verify.off_picture(fit.placement, problem.shape) < verify.MOST_OFF for fit in fits
    ]
    fits = list(compress(fits, on_picture)) or fits
    fit, *others = _contenders(fits)
    matched = fit.placement.positions.blob
    explained = float(problem.blobs.presence[matched[matched >= 0]].sum())
    try:
        placement = _verified(problem, fit, company, inferred=layout is None)
        pinned = len(problem.pins) == len(placement.origins)
        if (
            others
            and not pinned
            and others[0].placement.whole.first_row > 0.75 * placement.whole.first_row
        ):
            raise GridError("the spots are staggered, but it is unclear which way. Pin each block.")
    except GridError as refusal:
        return Verdict(fit, refusal, explained)
    if others and layout and not problem.pins:
        # The other stagger fits as well, with the blank row first.
        blank = replace(placement.whole.blank, below=max(placement.whole.blank.below, 1))
        placement = replace(placement, whole=replace(placement.whole, blank=blank))
    return Verdict(replace(fit, placement=placement), None, explained)


def _contenders(fits: list[Fit]) -> list[Fit]:
    """The packings that fit about as well as the best, the likeliest first.

    With a row unprinted, either stagger fits. The right one agrees with the pins, or else has its
    blank row last.
    """
    scores = _scores(fits)
    near = max(scores) * (1 - 0.15 / fits[0].evidence.sites.shapes.max()) - CERTAIN
    fits = [fit for fit, score in zip(fits, scores, strict=True) if score > near]
    fits = [fit for fit in fits if fit.placement.whole.at_pins] or fits
    return sorted(fits, key=lambda fit: -fit.placement.whole.first_row)


def _verified(problem: Problem, fit: Fit, company: Company, *, inferred: bool) -> Placement:
    """The placement with any further doubts in its margins. Raises GridError unless credible."""
    evidence, arrangement, placement = fit.evidence, fit.arrangement, fit.placement
    verify.is_on_picture(placement, problem.shape)
    if len(problem.pins) == len(placement.origins):
        return placement
    verify.has_spots(placement)
    pinned = list(problem.pins)
    verify.explains_spots(evidence, arrangement, placement, company.directions >= 2, pinned=pinned)
    verify.is_right_way_round(placement.evidence, arrangement, placement)
    if not pinned:
        verify.is_anchored(evidence, arrangement, placement, problem.shape)
    placement = verify.with_lines_left_out(evidence, placement, company.directions > 0)
    verify.is_decided(placement, evidence)
    if inferred:
        verify.is_countable(evidence, placement)
    return placement


def _fit(problem: Problem, lattice: Lattice, layout: Layout, sites: Sites, company: Company) -> Fit:
    evidence = gather(sites, lattice, problem.blobs)
    pins = {
        block: evidence.samples(
            lattice.coordinates(np.array([pin.x, pin.y]))
            - lattice.sites(np.array((pin.row or 1) - 1), np.array((pin.column or 1) - 1))
        )
        for block, pin in problem.pins.items()
        if block < len(sites.shapes)
    }
    best, *others = (
        Fit(layout, evidence, arrangement, place(evidence, arrangement, pins))
        for arrangement in arrangements(
            layout, sites.shapes, profiles(lattice, problem.blobs, company)
        )
    )
    for other in others:
        # A looser arrangement must pay for its freedom, or it would chase dust on a faint slide.
        simple, loose = _scores([best, other])
        if loose > 1.02 * simple + CERTAIN * (other.arrangement.lines.max() + 1):
            best = other
    return best


def _scores(fits: list[Fit]) -> list[float]:
    """Log odds that can be compared, because they assume the same amount of dust."""
    floor, scores = min(fit.placement.chance for fit in fits), []
    for fit in fits if len(fits) > 1 else ():
        kind = fit.evidence.sites.kind
        sums = np.bincount(kind, at_sites(fit.placement.evidence, fit.placement.origins), 3)
        scores.append(
            float(
                kind_scores(sums[:, None].astype(float), np.bincount(kind, minlength=3), floor)[0]
            )
        )
    return scores or [fits[0].placement.whole.score]


def _infer(problem: Problem, lattice: Lattice, company: Company) -> Fit:
    """Guess the counts from the gaps, then correct them by what the fitted blocks show."""
    view = profiles(lattice, problem.blobs, company)
    (across, width), (down, height) = (
        guess_counts(view, axis, problem.blocks[1 - axis] if problem.blocks else None)
        for axis in (0, 1)
    )
    exact = refine(lattice, problem.blobs, min(width, height))
    width, height = np.array([width, height]) * lattice.pitches / exact.pitches
    fits: dict[tuple[int, int], Fit] = {}

    def fitted(spots: tuple[int, int]) -> Fit:
        if spots not in fits:
            layout = counted_layout((down, across), spots)
            layout = replace(layout, staggered=bool(lattice.stagger))
            fits[spots] = _fit(problem, exact, layout, all_sites(layout), company)
        return fits[spots]

    rows, columns = max(round(height), 1), max(round(width), 1)
    while (rows, columns) not in fits and len(fits) < 6:
        placement = fitted((rows, columns)).placement
        rows, columns = lit_extent(placement.evidence, placement.origins, placement.chance)
    # With a line to spare, some blocks may lean one way and some the other, so that all seem lit.
    for less, lines in (((1, 0), rows), ((0, 1), columns)):
        placement = fitted((rows, columns)).placement
        if lines > 1 and len(placement.origins) > 1 and placement.margins.min() < 3 * CERTAIN:
            smaller = fitted((rows - less[0], columns - less[1])).placement
            seen = [at_sites(each.evidence, each.origins).sum() for each in (placement, smaller)]
            if seen[0] - seen[1] < 0.05 * seen[0] / lines:
                rows, columns = rows - less[0], columns - less[1]
    return fitted((rows, columns))
