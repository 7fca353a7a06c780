"""False discovery rates, for genes and GO terms alike."""

import numpy as np
from scipy.stats import false_discovery_control

from spotwise.model import Floats


def q_values(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's adjustment. NaN is no test, and stays NaN.

    Parameters
    ----------
    p_values
        One for each test. NaN stands for no test.
    """
    tested = np.isfinite(p_values)
    adjusted = np.full_like(p_values, np.nan)
    # A sum of probabilities can exceed 1 by rounding, which SciPy refuses.
    adjusted[tested] = false_discovery_control(p_values[tested].clip(0, 1))
    return adjusted
