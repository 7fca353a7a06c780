"""A pitch that drifts within each block, on slides too sparse for neighbours to show it."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from spotwise.image.grid.distortion import Distortion
from spotwise.image.grid.lattice import SCATTER
from spotwise.image.grid.match import nearby_blobs
from spotwise.image.grid.place import Placement
from spotwise.image.grid.score import CERTAIN

_MOST_BLOBS = 3000
_FINE, _REACH = 8, 3
_BENDS = np.arange(-10, 11) / 5
"""The stretches and sags of a block that are tried, in steps."""


def drifted(placement: Placement, axis: int) -> Distortion | None:
    """The stretch and sag of all blocks along an axis that cover far more spots, if any do."""
    field, sites, origins = placement.field, placement.sites, placement.origins
    near, size = nearby_blobs(field, sites, placement.lattice, origins), sites.shapes[:, axis].max()
    if field.distortion.knots or placement.lattice.stagger or size < 8:
        return None
    along, across = near.steps[:, axis], near.steps[:, 1 - axis]
    other = np.rint(across).astype(int)
    weights = near.presence * np.exp(-0.5 * np.square((across - other) / (1.5 * SCATTER)))
    usable = (other >= 0) & (other < sites.shapes[:, 1 - axis].max()) & (weights > 0.1)
    # Each blob votes for every line that it could belong to.
    blob, line = np.nonzero(usable[:, None] & (np.abs(along[:, None] - np.arange(size)) < _REACH))
    if np.count_nonzero(usable) > _MOST_BLOBS:
        return None
    hopes = sites.hopes if axis else sites.hopes.transpose(0, 2, 1)
    votes = 2 * weights[blob] * hopes[near.block[blob], line, other[blob]]
    place = np.linspace(-1, 1, size)
    shapes = np.stack(np.meshgrid(_BENDS, _BENDS), -1).reshape(-1, 2) @ [place / 2, 1 - place**2]
    # The pitch changes by no more than a fifth.
    shapes = shapes[np.abs(np.diff(shapes)).max(axis=1) <= 0.2]
    side = 2 * (_REACH + 3) * _FINE + 1
    bins = np.rint((along[blob] - line - shapes[:, line]) * _FINE).astype(int) + side // 2
    gains = np.array([np.bincount(each, votes, side) for each in bins])
    gains = gaussian_filter1d(gains, SCATTER * _FINE) * SCATTER * _FINE * np.sqrt(2 * np.pi)
    # Landmarks at a block's ends say nothing of a sag between them.
    gains -= 2 * CERTAIN * np.abs(shapes @ (1 - place**2))[:, None] / size
    best, shift = np.unravel_index(gains.argmax(), gains.shape)
    if gains[best, shift] < gains[np.abs(shapes).sum(axis=1).argmin()].max() + 2 * CERTAIN:
        return None
    bend = shapes[best] + (shift - side // 2) / _FINE
    lines = placement.start.plan.lines[:, axis]
    firsts = np.bincount(lines, origins[:, axis]) / np.bincount(lines)
    knots = [np.array([0.0, 1.0])] * 2
    knots[axis] = (firsts[:, None] + np.arange(size) + bend).ravel()
    if np.diff(knots[axis]).min() <= 0:
        return None
    terms = [np.zeros(len(each) + 4) for each in knots]
    terms[axis][:-5] = -np.diff(np.tile(bend, len(firsts))) / np.diff(knots[axis])
    return replace(field.distortion, knots=tuple(knots), terms=tuple(terms))
