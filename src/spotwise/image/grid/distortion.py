"""The smooth distortion of a print, measured between neighbouring spots.

The vector from a spot to its neighbour is a whole number of steps wherever its block lies, so the
distortion can be fitted before anything is known of blocks.
"""

from dataclasses import dataclass, replace

import numpy as np

from spotwise.image.grid.blobs import Blobs
from spotwise.image.grid.lattice import Lattice, bell
from spotwise.image.grid.regression import ridge
from spotwise.model import Floats

_FEWEST_PAIRS = 50
_BENDS = (1e-5, 0.004, 0.015, 0.05)
"""The changes of pitch from knot to knot that are tried, as shares of the pitch."""


@dataclass(frozen=True)
class Distortion:
    """A map between pixels and steps, in which every block is a square lattice of unit pitch."""

    lattice: Lattice
    knots: tuple[Floats, ...] = ()
    """For each axis, where the pitch may change. Empty if the lattice is straight."""
    terms: tuple[Floats, ...] = ()
    """For each axis, the change of pitch between its knots, and then the terms that bow it."""

    def steps(self, xy: Floats) -> Floats:
        """Pixels to (column, row) steps."""
        straight = self.lattice.coordinates(xy)
        return np.asarray(straight + self._bend(straight), np.float32)

    def pixels(self, steps: Floats) -> Floats:
        """The inverse of `steps`."""
        straight = steps
        for _ in range(5 if self.knots else 0):
            straight = steps - self._bend(straight)
        return np.asarray(straight @ self.lattice.basis.astype(steps.dtype))

    def _bend(self, at: Floats) -> Floats:
        bend = np.zeros_like(at)
        for axis, (knots, terms) in enumerate(zip(self.knots, self.terms, strict=True)):
            drift, bows = np.split(terms, [len(knots) - 1])
            heights = np.concatenate([[0], np.cumsum(drift * np.diff(knots))])
            bend[..., axis] = np.interp(at[..., axis], knots, heights)
            for term, bow in zip(bows, _bows(at, self.knots, axis), strict=True):
                bend[..., axis] += term * bow
        return bend


def fit_distortion(blobs: Blobs, lattice: Lattice) -> Distortion:
    """The gentlest distortion that puts neighbouring blobs whole steps apart.

    Parameters
    ----------
    blobs
        Spots and clutter, in upright pixels.
    lattice
        The average pitches and angle, roughly.
    """
    start, end, clear = blobs.pairs(3.2 * lattice.spacing, 8)
    on_lattice = clear @ bell(lattice.misses(lattice.coordinates(end - start)))
    if on_lattice < max(_FEWEST_PAIRS, 0.25 * clear.sum()):
        return Distortion(lattice)
    lattice = lattice.fitted_to(end - start, clear)
    start, end = lattice.coordinates(start), lattice.coordinates(end)
    knots = tuple(
        np.linspace(low, high, int(np.clip((high - low) / 2.5, 2, 32)))
        for low, high in zip(start.min(axis=0) - 1, start.max(axis=0) + 1, strict=True)
    )
    designs = [_design(end, knots, axis) - _design(start, knots, axis) for axis in (0, 1)]
    bent = np.zeros_like(start)
    for _ in range(5):
        misses = lattice.misses(end - start + bent)
        weights = clear * bell(misses)
        # A spot is in several pairs, so the pairs count for less than their number.
        weights /= 4 * max(np.average(np.square(misses).mean(axis=1), weights=weights), 1e-3)
        terms, straight = [], True
        for axis, design in enumerate(designs):
            priors = [_stiffness(len(knots[axis]) - 1, design.shape[1]) / b**2 for b in _BENDS]
            fits = ridge(design, bent[:, axis] - misses[:, axis], weights, priors)
            best = int(np.argmax([fit.evidence for fit in fits]))
            straight &= fits[best].evidence < fits[0].evidence + 3
            terms.append(fits[best].terms)
            bent[:, axis] = design @ terms[-1]
        if straight:
            return Distortion(lattice)
    return replace(Distortion(lattice), knots=knots, terms=tuple(terms))


def _bows(at: Floats, knots: tuple[Floats, ...], axis: int) -> list[Floats]:
    """Shear, keystone, bow and barrel: what moves a line differently along its length."""
    half = [(each[-1] - each[0]) / 2 for each in knots]
    along, across = (
        np.clip((at[..., n] - knots[n][0]) / half[n] - 1, -1, 1) for n in (axis, 1 - axis)
    )
    first = across * min(half)
    return [first, first * along, first * across, first * along * across, first * along * along]


def _design(at: Floats, knots: tuple[Floats, ...], axis: int) -> Floats:
    passed = np.clip(at[:, axis, None], knots[axis][:-1], knots[axis][1:])
    return np.column_stack([passed, *_bows(at, knots, axis)])


def _stiffness(stretches: int, terms: int) -> Floats:
    """The prior's precision: the pitch changes little from one stretch to the next."""
    change = np.diff(np.eye(stretches, terms), axis=0)
    return np.asarray(change.T @ change + np.diag(np.where(np.arange(terms) < stretches, 0.2, 1)))
