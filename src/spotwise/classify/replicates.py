"""Detect replicates of one subject, which would leak information across the folds."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist

from spotwise.model import Floats, Integers

_MIN_GENES = 100
"""With fewer, unrelated samples can be close by chance."""
_NEAR = 0.3
"""Of the typical squared distance within a class."""


def subjects_of(values: Floats, classes: Integers) -> Integers:
    """Number the rows of (samples, genes) from 0, giving one number to replicates.

    Replicates are of one class, and all are far closer to each other than its samples usually are.

    Parameters
    ----------
    values
        (samples, genes), with NaN where a value is missing.
    classes
        Each row's class, from 0.
    """
    first = np.arange(len(values))
    if values.shape[1] >= _MIN_GENES:
        for label in np.unique(classes):
            rows = np.flatnonzero(classes == label)
            if len(rows) < 3:
                continue
            own = values[rows] - np.nanmedian(values[rows], axis=1, keepdims=True)
            centred = np.ma.masked_invalid(own).anom(axis=0).filled(0)
            distances = pdist(centred, "sqeuclidean")
            groups = fcluster(
                linkage(distances, "complete"), _NEAR * np.median(distances), "distance"
            )
            first[rows] = rows[np.unique(groups, return_index=True)[1]][groups - 1]
    return np.unique(first, return_inverse=True)[1]


def subject_means(values: Floats, subjects: Integers) -> Floats:
    """A row for each subject. A gap stays only where all its replicates have one.

    Parameters
    ----------
    values
        (samples, genes), with NaN where a value is missing.
    subjects
        From `subjects_of`.
    """
    sums, counts = np.zeros((2, subjects.max() + 1, values.shape[1]))
    np.add.at(sums, subjects, np.nan_to_num(values))
    np.add.at(counts, subjects, np.isfinite(values))
    return np.asarray(sums / np.where(counts, counts, np.nan))
