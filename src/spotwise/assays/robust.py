"""The spread of residuals, from their median absolute size."""

import numpy as np
from scipy.special import ndtri

from spotwise.model import Floats

MAD_TO_SD = float(1 / ndtri(0.75))
"""A normal distribution's SD over its median absolute deviation."""


def robust_sd(residuals: Floats) -> float:
    """The SD about 0, where SciPy's `median_abs_deviation` is about the median."""
    return MAD_TO_SD * float(np.median(np.abs(residuals)))
