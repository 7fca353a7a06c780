"""Sums over square neighbourhoods."""

import numpy as np
from scipy import ndimage

from spotwise.model import Array, Floats


def box_sum(values: Array, reach: int) -> Floats:
    """Sum the last two axes over a square round each element, with zeros past the edges.

    Parameters
    ----------
    values
        A picture, or a stack of them.
    reach
        How many elements the square extends to each side.
    """
    side = 2 * reach + 1
    sums = ndimage.uniform_filter(values, side, np.float32, "constant", axes=(-2, -1))
    sums *= side * side
    return np.asarray(sums)
