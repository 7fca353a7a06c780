"""Cut a dendrogram into clusters: by count, at a height, or by minimum description length."""

import numpy as np
from scipy.cluster.hierarchy import fcluster

from spotwise.cluster.distances import BY_LEVEL, as_points
from spotwise.cluster.merges import children
from spotwise.model import Booleans, Floats, Integers
from spotwise.settings.cluster import ClusterSettings, Distance

_MIN_SIZE = 5
_SHUFFLED, _CORE, _MIN_EXCESS = 4000, 0.75, 3
_LEAST_SPREAD = 1e-3
"""Of the variance of all genes. Identical rows are not infinitely strong evidence."""


def cut_tree(merges: Floats, values: Floats, settings: ClusterSettings) -> Integers:
    """Each gene's cluster, by `k` or `height` if one is set, and otherwise automatically.

    Parameters
    ----------
    merges
        SciPy's linkage matrix.
    values
        (genes, samples), with NaN where a value is missing.
    settings
        The method and its options.
    """
    if settings.k is not None:
        return cut_by_count(merges, settings.k)
    if settings.height is not None:
        return cut_at_height(merges, settings.height)
    return cut_automatically(merges, values, settings.distance, settings.seed)


def cut_by_count(merges: Floats, k: int) -> Integers:
    """Undo the last k - 1 merges, so that tied or falling heights still give k clusters.

    Parameters
    ----------
    merges
        SciPy's linkage matrix.
    k
        The number of clusters.
    """
    return _branches(merges, np.arange(2 * len(merges) + 1) < 2 * len(merges) + 2 - k)


def cut_at_height(merges: Floats, height: float) -> Integers:
    """The largest branches that hold no merge above the height.

    Parameters
    ----------
    merges
        SciPy's linkage matrix.
    height
        The distance at which the tree is cut.
    """
    return np.asarray(fcluster(merges, height, "distance")) if len(merges) else np.ones(1, int)


def cut_automatically(
    merges: Floats, values: Floats, distance: Distance, seed: int = 0
) -> Integers:
    """The disjoint branches of minimum description length. Other genes get 0.

    Parameters
    ----------
    merges
        SciPy's linkage matrix.
    values
        (genes, samples), with NaN where a value is missing.
    distance
        How two genes are compared.
    seed
        Seeds the permutation test of the clusters.
    """
    n = len(values)
    best, chosen = [0.0] * n, [False] * n
    savings = _description_savings(merges, values, distance).tolist()
    for (left, right), saving in zip(children(merges), savings, strict=True):
        chosen.append(saving > best[left] + best[right])
        best.append(max(saving, best[left] + best[right]))
    return _beyond_chance(_branches(merges, np.array(chosen)), values, distance, seed)


def _beyond_chance(labels: Integers, values: Floats, distance: Distance, seed: int) -> Integers:
    """Drop the clusters whose core is as full when each sample's values are permuted.

    Spikes and coarse rounding gather genes in certain shapes, which a normal model takes for real.
    """
    draws = np.random.default_rng(seed).integers(len(values), size=(_SHUFFLED, values.shape[1]))
    shuffled = np.take_along_axis(values, draws, axis=0)
    shuffled = shuffled[np.isfinite(shuffled).any(axis=1)]
    points, chance = as_points(values, distance), as_points(shuffled, distance)
    squares = np.square(chance).sum(axis=1)
    for label in np.unique(labels[labels > 0]):
        members = points[labels == label]
        if distance == "absolute":
            members = members * np.sign(members @ members[0])[:, None]
        centre = members.mean(axis=0)
        # As if each member had no say in the centre, like the shuffled genes.
        apart = np.square((members - centre) * len(members) / (len(members) - 1)).sum(axis=1)
        core = np.quantile(apart, _CORE) + 1e-9
        towards = np.abs(chance @ centre) if distance == "absolute" else chance @ centre
        hits = np.mean(squares - 2 * towards + centre @ centre <= core)
        if _MIN_EXCESS * hits * len(values) >= _CORE * len(members):
            labels[labels == label] = 0
    return labels


def _description_savings(merges: Floats, values: Floats, distance: Distance) -> Floats:
    """For each branch, the log likelihood gained by a spherical normal distribution of its own.

    The cost of encoding its members and its centre is subtracted, so noise saves nothing.
    """
    points, sizes = as_points(values, distance), merges[:, 3]
    n, freedom = points.shape
    if distance in BY_LEVEL:
        points = points - points.mean(axis=0)
    else:
        # Scaling takes one degree of freedom from a profile, and centring another.
        freedom -= 1 if distance == "uncentred" else 2
    squares = np.square(points).sum(axis=1).tolist()
    overall = float(np.mean(squares))
    if overall == 0:
        return np.zeros(n - 1)
    sums, squared_sums = dict(enumerate(points)), []
    for node, (left, right) in enumerate(children(merges), n):
        a, b = sums.pop(left), sums.pop(right)
        sums[node] = total = a - b if distance == "absolute" and a @ b < 0 else a + b
        squares.append(squares[left] + squares[right])
        squared_sums.append(total @ total)
    spread = (np.array(squares[n:]) - np.array(squared_sums) / sizes) / (sizes - 1) / overall
    if distance == "spearman":
        # Few columns have few rankings, which many genes share by chance.
        spread += 2 / points.shape[1] ** 2
    # Without a centre of its own, a branch is noise of its own size: were it of the overall
    # size, the quietest genes would pass for a cluster.
    own = np.array(squares[n:]) / sizes / overall
    gain = (
        (sizes - 1)
        * freedom
        / 2
        * np.log(np.maximum(own, _LEAST_SPREAD) / np.maximum(spread, _LEAST_SPREAD))
    )
    label_cost = sizes * np.log(n / sizes) + (n - sizes) * np.log(n / np.maximum(n - sizes, 1))
    if distance == "absolute":
        label_cost += sizes * np.log(2)
    centre = (freedom + 1) / 2 * np.log(sizes) + np.log(n)
    return np.where(sizes >= _MIN_SIZE, gain - label_cost - centre, 0)


def _branches(merges: Floats, chosen: Booleans) -> Integers:
    """Label each leaf by the highest chosen node at or above it, and 0 if there is none."""
    n = len(merges) + 1
    labels = np.where(chosen, np.arange(1, 2 * n), 0).tolist()
    for node, (left, right) in reversed(list(enumerate(children(merges), n))):
        if labels[node]:
            labels[left] = labels[right] = labels[node]
    return np.unique([0, *labels[:n]], return_inverse=True)[1][1:]
