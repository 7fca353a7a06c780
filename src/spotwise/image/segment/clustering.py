"""Segmentation into spots of any shape: two-means, then connected components."""

import numpy as np
from scipy import ndimage

from spotwise.image.profile import RADIUS
from spotwise.image.segment.fit import SIGNIFICANCE
from spotwise.image.segment.mask import DIRT, RIM, SPOT
from spotwise.image.tiles import squares
from spotwise.model import Array, Floats

_CLEAR = 16.0
"""Fainter spots keep their circle: clustering noise would pick its high pixels and inflate them."""
_WITHIN_SQUARE = ndimage.generate_binary_structure(2, 1)[None]


def paint_clusters(grey: Floats, profiles: Floats, extents: Floats, mask: Array) -> None:
    """Mark each spot's signal pixels in a mask.

    Parameters
    ----------
    grey
        The sum of the channels above the background.
    profiles
        The spots' fitted profiles, in the coordinates of `grey`.
    extents
        How far from its centre each spot's pixels may lie.
    mask
        Holds rims and dirt already, and is changed in place.
    """
    y, x, distance = squares(profiles, float(extents.max()) + 1, mask.shape)
    circle = distance <= profiles[:, RADIUS, None, None]
    values = np.where(profiles[:, SIGNIFICANCE, None, None] >= _CLEAR, grey[y, x], circle)
    values *= (distance <= extents[:, None, None]) & (mask[y, x] != DIRT)
    # The threshold lies halfway between the signal's mean and the background, which is zero.
    signal = values > 0
    for _ in range(8):
        total, count = (part.sum(axis=(1, 2), keepdims=True) for part in (values * signal, signal))
        signal = values > total / np.maximum(count, 1) / 2
    # Every piece that reaches into the circle is part of the spot, however many there are.
    spot = ndimage.binary_propagation(signal & circle, _WITHIN_SQUARE, signal)
    rim = ndimage.binary_dilation(spot, _WITHIN_SQUARE)
    y, x = np.broadcast_arrays(y, x)
    mask[y[rim], x[rim]] = np.maximum(mask[y[rim], x[rim]], RIM)
    mask[y[spot], x[spot]] = SPOT
