"""Agglomerative clustering: the two closest clusters merge until one is left."""

import numpy as np
from scipy.cluster import hierarchy

from spotwise.cluster.centroid import centroid_merges
from spotwise.cluster.cuts import cut_tree
from spotwise.cluster.distances import BY_LEVEL, as_points, check_pairwise_memory, pairwise
from spotwise.cluster.leaves import order_leaves
from spotwise.cluster.reciprocal import average_merges, ward_merges
from spotwise.model import Floats, Partition, Tree
from spotwise.settings.cluster import ClusterSettings, Distance, Linkage

_DOT_PRODUCTS = ("pearson", "uncentred", "spearman")


def partition(values: Floats, settings: ClusterSettings) -> Partition:
    """Build the tree from the bottom up, and cut it.

    Parameters
    ----------
    values
        (genes, samples), with NaN where a value is missing.
    settings
        The method and its options.
    """
    tree = build_tree(values, settings)
    return Partition(cut_tree(tree.merges, values, settings), tree=tree)


def build_tree(values: Floats, settings: ClusterSettings) -> Tree:
    """The dendrogram of the rows, with its leaves ordered.

    Parameters
    ----------
    values
        (genes, samples), with NaN where a value is missing.
    settings
        The method and its options.
    """
    merges = agglomerate(values, settings.distance, settings.linkage)
    return order_leaves(merges, values, settings.distance)


def agglomerate(values: Floats, distance: Distance, linkage: Linkage) -> Floats:
    """SciPy's linkage matrix of the rows.

    Parameters
    ----------
    values
        (genes, samples), with NaN where a value is missing.
    distance
        How two genes are compared.
    linkage
        How the distance between two clusters is measured.
    """
    if len(values) < 2:
        return np.empty((0, 4))
    if linkage == "centroid":
        return centroid_merges(values, distance)
    if np.isfinite(values).all():
        if linkage == "average" and distance in _DOT_PRODUCTS:
            return average_merges(as_points(values, distance))
        if linkage == "ward" and distance in (*_DOT_PRODUCTS, "euclidean"):
            return ward_merges(as_points(values, distance))
    return _from_all_distances(values, distance, linkage)


def _from_all_distances(values: Floats, distance: Distance, linkage: Linkage) -> Floats:
    # SciPy works on a copy, except in single linkage, and checks it with a byte a pair.
    check_pairwise_memory(
        len(values), 9 if linkage == "single" else 17, f"hierarchical with {linkage} linkage"
    )
    distances = pairwise(values, distance)
    if linkage == "ward" and distance not in BY_LEVEL:
        # Ward needs lengths, and 1 - correlation is half a squared one.
        distances *= 2
        np.sqrt(distances, out=distances)
    return np.asarray(hierarchy.linkage(distances, linkage))
