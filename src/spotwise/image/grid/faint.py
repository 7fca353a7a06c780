"""Outer lines whose spots are too faint to find one by one, but show when tested together."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import map_coordinates

from spotwise.image.grid.orientation import Orientation
from spotwise.image.grid.place import Placement
from spotwise.image.grid.score import CERTAIN
from spotwise.image.grid.sites import EMPTY
from spotwise.model import Array, Floats

_VISIBLE = 4.0
"""Standard errors by which a line's sites must outshine the glass between them."""
_PATCH = np.mgrid[-2:3, -2:3].reshape(2, -1).T * 0.08
"""Where a site is sampled, in steps: within the smallest usual spot."""
_AROUND = np.mgrid[-1:2, -1:2].reshape(2, -1).T / 2
"""A site and the eight points halfway to its neighbours, in steps."""
_CONTRASTS = np.array([[-1, 0, -1, 0, 4, 0, -1, 0, -1], [1, -2, 1, -2, 4, -2, 1, -2, 1]])
"""A spot is brighter than its corners, and than stripes along its row and column explain."""


def settle_ties(placement: Placement, image: Array, turned: Orientation) -> Placement:
    """Drop the tied shifts that leave a faint line out; of the rest, put the blank lines last.

    Parameters
    ----------
    placement
        One with several `ties`.
    image
        The scan in grey, as stored, with bright spots.
    turned
        How the scan lies.
    """
    sites, ties, places = placement.sites, placement.ties, placement.places()
    block, *lines = np.nonzero(sites.exists & (sites.classes != EMPTY))
    kept = np.ones(len(ties), bool)
    for axis, line in enumerate(lines[::-1] if placement.lattice.stagger is None else ()):
        depth, allowed = sites.shapes[block, axis] - line, kept.copy()
        for shift in np.unique(ties[:, axis]) if np.ptp(ties[:, axis]) else ():
            moved = sites.within(places, shift * np.eye(2, dtype=int)[axis])[block, *lines]
            if _is_visible(moved[line == line.min()], placement, image, turned):
                allowed &= ties[:, axis] <= shift
            if _is_visible(moved[depth == depth.min()], placement, image, turned):
                allowed &= ties[:, axis] >= shift
        kept = allowed if allowed.any() else kept
    ties, shortfalls = ties[kept], placement.shortfalls[kept]
    last = ties[shortfalls < shortfalls.min() + 0.7 * CERTAIN].max(axis=0)
    placement = replace(placement, ties=ties, shortfalls=shortfalls)
    return placement.shifted(last) if last.any() else placement


def _is_visible(steps: Floats, placement: Placement, image: Array, turned: Orientation) -> bool:
    """A sign test. A neighbour's halo counts against a site, being nearer to the points around."""
    field = placement.field
    xy = field.distortion.pixels(steps[field.on_picture(steps)])

    def brightness(offset: Floats) -> Floats:
        x, y = turned.stored(xy[:, None] + (_PATCH + offset) @ field.distortion.lattice.basis).T
        samples = map_coordinates(image, [y, x], np.float32, order=1, mode="nearest")
        return np.asarray(samples.mean(axis=0))

    signs = np.sign(_CONTRASTS @ np.array([brightness(offset) for offset in _AROUND]))
    return bool(signs.sum(axis=1).min() > _VISIBLE * np.sqrt(len(xy)))
