"""Samples that differ in level give every unchanged gene one shape, which is no cluster."""

import numpy as np

from spotwise.cluster.distances import BY_LEVEL
from spotwise.cluster.filters import comparable
from spotwise.cluster.methods import run_method
from spotwise.cluster.profiles import centred, cluster_sums, shapes, unit
from spotwise.model import Floats, Integers
from spotwise.settings.cluster import TREE_METHODS, ClusterSettings

_LIKE = 0.5
"""A cluster that correlates less than this with the offsets is not their doing."""


def only_offsets(values: Floats, labels: Integers, settings: ClusterSettings) -> bool:
    """Whether every cluster looks like the samples' offsets, and none is found without them.

    The offsets are not simply removed first, since one large cluster shifts whole samples too.
    """
    chosen = settings.k is not None or settings.threshold is not None
    # A tree's own cut allows for offsets, and they cancel in a distance by level.
    if chosen or settings.method in TREE_METHODS or settings.distance in BY_LEVEL:
        return False
    offsets = np.median(centred(values), axis=0)
    sums = cluster_sums(shapes(values), labels)[np.unique(labels[labels > 0]) - 1]
    if not len(sums) or np.abs(unit(sums) @ shapes(offsets[None])[0]).min() < _LIKE:
        return False
    level = np.nanmedian(values - offsets)
    rest = values - offsets - level
    rest = rest[comparable(rest, settings.distance)]
    return not (len(rest) and run_method(rest, settings).labels.any())
