"""Outer lines that show no spots: what else in the picture says on which side they lie."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import map_coordinates

from spotwise.image.grid.evidence import FINE
from spotwise.image.grid.fit import Fit
from spotwise.image.grid.orientation import Orientation
from spotwise.image.grid.positions import fit_positions
from spotwise.image.grid.sites import EMPTY
from spotwise.image.grid.verify import on_picture
from spotwise.image.grid.whole import Blank
from spotwise.model import Array, Floats

_VISIBLE = 4.0
"""Standard errors by which a line's sites must outshine the glass between them."""
_PATCH = np.mgrid[-2:3, -2:3].reshape(2, -1).T * 0.08
"""Where a site is sampled, in steps: within the smallest usual spot."""
_AROUND = np.mgrid[-1:2, -1:2].reshape(2, -1).T / 2
"""A site and the eight points halfway to its neighbours, in steps."""
_CONTRASTS = np.array([[-1, 0, -1, 0, 4, 0, -1, 0, -1], [1, -2, 1, -2, 4, -2, 1, -2, 1]])
"""A spot is brighter than its corners, and than stripes along its row and column explain."""


def settle_blank_lines(fit: Fit, image: Array, turned: Orientation) -> Fit:
    """Take away the room to move that faint lines and the picture's edges rule out.

    Parameters
    ----------
    fit
        A fit with blank lines.
    image
        The scan in grey, as stored, with bright spots.
    turned
        How the scan lies.
    """
    placement, blank = fit.placement, fit.placement.whole.blank
    if fit.evidence.lattice.stagger:
        # Moving by one line changes the packing too, so it is another fit and no mere shift.
        return fit
    across = _open_shifts(fit, image, turned, 0, range(-blank.right, blank.left + 1))
    down = _open_shifts(fit, image, turned, 1, range(-blank.below, blank.above + 1))
    blank = Blank(below=down[-1] - down[0], right=across[-1] - across[0])
    placement = replace(placement, whole=replace(placement.whole, blank=blank))
    if across[-1] or down[-1]:
        origins = placement.origins + FINE * np.array([across[-1], down[-1]])
        positions = fit_positions(fit.evidence, origins)
        placement = replace(placement, origins=origins, positions=positions)
    return replace(fit, placement=placement)


def _open_shifts(fit: Fit, image: Array, turned: Orientation, axis: int, room: range) -> list[int]:
    """Those shifts along an axis, in lines, that the picture does not rule out."""
    sites, basis = fit.evidence.sites, fit.evidence.lattice.basis
    printed, line = sites.kind != EMPTY, (sites.column, sites.row)[axis]
    # Each site's line, counted from its block's start and from its end.
    first, last = (
        fit.placement.positions.xy[printed & (depth == depth[printed].min())]
        for depth in (line, sites.shapes[sites.block, axis] - line)
    )

    def shows(xy: Floats, shift: int) -> bool:
        return _is_visible(xy + shift * basis[axis], basis, image, turned)

    # No line that shows may be left before the first or after the last.
    most = min((shift for shift in room if shows(first, shift)), default=room[-1])
    least = max((shift for shift in room if shows(last, shift)), default=room[0])
    shifts = list(range(least, most + 1) or room)
    outer = np.vstack([first, last])
    return [s for s in shifts if on_picture(outer + s * basis[axis], turned.shape).all()] or shifts


def _is_visible(xy: Floats, basis: Floats, image: Array, turned: Orientation) -> bool:
    """Whether sites too faint to find one by one show spots together, by a sign test.

    A neighbour's halo counts against a site, as it is nearer to the points around it.
    """
    xy = xy[on_picture(xy, turned.shape)]

    def brightness(offset: Floats) -> Floats:
        x, y = turned.stored(xy[:, None] + (_PATCH + offset) @ basis).T
        samples = map_coordinates(image, [y, x], np.float32, order=1, mode="nearest")
        return np.asarray(samples.mean(axis=0))

    signs = np.sign(_CONTRASTS @ np.array([brightness(offset) for offset in _AROUND]))
    return bool(signs.sum(axis=1).min() > _VISIBLE * np.sqrt(len(xy)))
