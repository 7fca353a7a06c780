"""Manhattan distances between rows that have missing values."""

import numpy as np

from spotwise.compiled import kernel
from spotwise.model import Floats


# Compiled: with SciPy's `cdist`, Manhattan k-means takes twice as long on 6,178 x 77 values.
@kernel
def cityblock(rows: Floats, others: Floats, scaled: bool) -> Floats:
    """(rows, others): the Manhattan distances over the columns that both have, in float32.

    Parameters
    ----------
    rows, others
        (genes, samples) in float32, with NaN where a value is missing.
    scaled
        Scale each distance up to the full number of columns.
    """
    result = np.empty((len(rows), len(others)), np.float32)
    for i in range(len(rows)):
        for j in range(len(others)):
            total, shared = sum_of_gaps(rows, i, others, j, False)
            result[i, j] = total * rows.shape[1] / shared if scaled else total
    return result


# Compiled, since kernels call it.
@kernel
def sum_of_gaps(rows: Floats, i: int, others: Floats, j: int, squared: bool) -> tuple[float, float]:
    """The sum of two rows' absolute or squared differences, and how many columns they share.

    Parameters
    ----------
    rows, others
        (genes, samples) in float32, with NaN where a value is missing.
    i, j
        The row of `rows`, and the row of `others`.
    squared
        Sum the squared differences.
    """
    total, shared = np.float32(0), np.float32(0)
    for column in range(rows.shape[1]):
        gap = abs(rows[i, column] - others[j, column])
        # Free of branches, so that it vectorises.
        shared += np.float32(gap >= np.float32(0))
        gap = gap if gap > np.float32(0) else np.float32(0)
        total += gap * (gap if squared else np.float32(1))
    return float(total), float(shared)
