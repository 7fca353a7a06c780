"""The blobs of one picture with the distortion taken out."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from spotwise.image.grid.blobs import Blobs
from spotwise.image.grid.distortion import Distortion, fit_distortion
from spotwise.image.grid.lattice import Lattice
from spotwise.model import Booleans, Floats

_MOST_SKEW = 0.03
_FINE = 7
"""Cells of the chart in a step. A link may miss by a cell and a half, which is 0.2 steps."""


@dataclass(frozen=True)
class Field:
    blobs: Blobs
    """In upright pixels, from top to bottom of `steps`."""
    distortion: Distortion
    steps: Floats
    links: Booleans
    """(blob, axis, side): whether a blob lies one step before it, and one step after it."""
    shape: tuple[int, int]
    """Of the upright picture."""
    bounds: Floats
    """The picture's least and greatest (x, y), in steps."""
    skew: Floats
    """How far a column of blocks leans in x for each step in y, and a row of them in y."""

    def along(self, axis: int) -> Floats:
        """Each blob's place on an axis, such that the blocks of a line have the same places."""
        return np.asarray(self.steps[:, axis] - self.skew[axis] * self.steps[:, 1 - axis])

    @property
    def presence(self) -> Floats:
        return self.blobs.presence

    def on_picture(self, steps: Floats) -> Booleans:
        xy = self.distortion.pixels(steps) + 0.5
        height, width = self.shape
        return np.asarray((xy >= 0).all(axis=-1) & (xy[..., 0] < width) & (xy[..., 1] < height))


def straighten(blobs: Blobs, lattice: Lattice, shape: tuple[int, int]) -> Field:
    """Fit the distortion, and find which blobs have neighbours on the lattice.

    Parameters
    ----------
    blobs
        In upright pixels.
    lattice
        The average pitches and angle, roughly.
    shape
        Of the upright picture.
    """
    distortion = fit_distortion(blobs, lattice)
    steps = distortion.steps(blobs.xy)
    order = np.argsort(steps[:, 1])
    blobs, steps = blobs.take(order), steps[order]
    corners = distortion.steps(np.array([[0, 0], [0, 1], [1, 0], [1, 1.0]]) * shape[::-1])
    bounds = np.array([corners.min(axis=0), corners.max(axis=0)])

    x, y = ((steps - steps.min(axis=0, initial=0) + 3) * _FINE).astype(np.int32).T
    width = int(x.max(initial=0)) + 3 * _FINE
    cell = y.astype(np.int64) * width + x
    chart, clear = np.zeros(cell.max(initial=0) + 3 * _FINE * width, bool), blobs.presence > 0.3
    for around in (np.arange(-1, 2)[:, None] * width + np.arange(-1, 2)).ravel():
        chart[cell[clear] + around] = True
    # Under orange packing a neighbour in the next line lies half a step to the side.
    across, down = (lattice.sites(*np.eye(2, dtype=int)[::-1]) * _FINE).astype(int) @ (1, width)
    links = np.stack([chart[cell + by] for by in (-across, across, -down, down)], axis=1)
    linked = steps[links.any(axis=1) & clear]
    skew = np.array([_skew(*linked[:: 1 + len(linked) // 20_000, ::way].T) for way in (1, -1)])
    return Field(blobs, distortion, steps, links.reshape(-1, 2, 2), shape, bounds, skew)


def _skew(along: Floats, across: Floats) -> float:
    """The lean that makes the gaps between blocks sharpest: the print head may sit askew."""
    reach = int(_MOST_SKEW * np.ptp(across)) if len(across) > 500 else 0
    leans = np.array(sorted(range(-reach, reach + 1), key=abs)) * _MOST_SKEW / max(reach, 1)
    sharpness = []
    for lean in leans if reach else ():
        at = (along - lean * across) * 3
        profile = np.bincount((at - at.min() + 12).astype(int), minlength=int(np.ptp(at)) + 24)
        sharpness.append(np.square(gaussian_filter1d(profile.astype(float), 2)).sum())
    return float(leans[np.argmax(sharpness)]) if reach else 0.0
