"""The default method: as many clusters as the data show, and no cluster for the other genes."""

import numpy as np
from threadpoolctl import threadpool_limits

from spotwise.cluster import wide
from spotwise.cluster.joining import join_parts
from spotwise.cluster.mixture import MIN_SIZE, Clusters, Genes, fit_mixture
from spotwise.cluster.profiles import centred, cluster_sums, correlations, unit
from spotwise.cluster.stability import with_stability
from spotwise.model import Floats, Integers, Partition
from spotwise.settings.cluster import ClusterSettings

_MIN_TIGHTNESS = 0.5
_MIN_EXCESS = 3
"""How many times denser a cluster must be than chance, or than the valley beside it."""
_CORE = 0.75
_SHUFFLED_GENES = 4000
_SPIKE = 0.15
"""A pattern with no more than this share in any one sample cannot be dust."""
_WIDE = 250


def partition(values: Floats, settings: ClusterSettings) -> Partition:
    """Cluster the rows, which vary and have three values or more.

    A mixture proposes clusters, those that noise could explain are dropped, those that are parts
    of one cloud are joined, and they adopt the genes around them.
    """
    rng = np.random.default_rng(settings.seed)
    if len(values) < MIN_SIZE:
        return with_stability(values, np.zeros(len(values), int), rng)
    # Threads would change the order of sums, and a last digit can tip a choice.
    with threadpool_limits(1):
        if values.shape[1] > max(_WIDE, 2 * len(values)):
            scores = wide.components(values, rng)
            return with_stability(scores, wide.group_rows(scores, rng), rng)
        values = _unround(values, rng) / np.median(centred(values).std(axis=1))
        genes = Genes.of(values)
        labels = join_parts(genes.shapes, _credible_components(values, genes, rng))
        return with_stability(genes.shapes, _adopt(genes, labels, rng), rng)


def _credible_components(values: Floats, genes: Genes, rng: np.random.Generator) -> Integers:
    clusters, shares = fit_mixture(genes, rng)
    labels = shares.argmax(axis=1)
    # Genes may or may not have a level of their own, which shuffling would turn into noise.
    versions = [values, values - np.nanmedian(values, axis=1, keepdims=True)]

    def credible(label: int) -> bool:
        cluster, members = clusters.take(np.array([label - 1])), labels == label
        if members.sum() < MIN_SIZE or cluster.tightness[0] < _MIN_TIGHTNESS:
            return False
        # Other clusters would blur the comparison, but are all there is if noise is rare.
        around = members | (labels == 0) | (np.sum(labels == 0) < members.sum())
        along = genes.deviations @ cluster.centres[0]
        return _stands_apart(along[around] / np.median(along[members])) or _beats_shuffling(
            cluster, genes.take(members), versions, np.flatnonzero(around), rng
        )

    # Dropped genes are noise, and the rest must stand out from them too, unless they are few.
    while dropped := [label for label in np.unique(labels[labels > 0]) if not credible(label)]:
        noise = np.sum(labels == 0)
        labels[np.isin(labels, dropped)] = 0
        if np.sum(labels == 0) < 1.1 * noise:
            break
    return np.asarray(labels)


def _unround(values: Floats, rng: np.random.Generator) -> Floats:
    """Spread rounded values over their step, or flat genes would share a few exact shapes."""
    levels = np.unique(values[np.isfinite(values)])
    if len(levels) * 10 > values.size:
        return values
    return np.asarray(values + np.diff(levels).min() * rng.uniform(-0.5, 0.5, values.shape))


def _beats_shuffling(
    cluster: Clusters,
    members: Genes,
    versions: list[Floats],
    around: Integers,
    rng: np.random.Generator,
) -> bool:
    """Whether its core empties when each sample's values are dealt out to the genes afresh.

    Skewed or rounded noise and specks of dust gather in certain shapes, shuffled or not.
    """
    count = _SHUFFLED_GENES if np.max(cluster.centres**2) > _SPIKE else _SHUFFLED_GENES // 8
    draws = rng.choice(around, (count, cluster.centres.shape[1]))
    core = np.quantile(cluster.densities(members)[0], 1 - _CORE)
    for version in versions:
        shuffled = np.take_along_axis(version, draws, axis=0)
        shuffled = shuffled[np.isfinite(shuffled).sum(axis=1) >= 3]
        hits = np.sum(cluster.densities(Genes.of(shuffled))[0] >= core)
        if _MIN_EXCESS * hits / count * len(around) >= _CORE * len(members.shapes):
            return False
    return True


def _stands_apart(strength: Floats) -> bool:
    """Whether few genes show a cluster's pattern at half the strength of its members.

    This keeps a real response in a single sample, which shuffling cannot break up.
    """
    peak = np.sum((strength > 0.8) & (strength < 1.2))
    valley = np.sum((strength > 0.35) & (strength < 0.55))
    return bool(peak / 0.4 > _MIN_EXCESS * (valley + 2) / 0.2)


def _adopt(genes: Genes, labels: Integers, rng: np.random.Generator) -> Integers:
    """Give leftover genes to the cluster most like them, while they far outnumber shuffled ones.

    The mixture expects a cluster's genes to be equally tight and strong, and real ones are not.
    """
    left = np.flatnonzero(labels == 0)
    if not 1 < len(left) < len(labels):
        return labels
    found = np.unique(labels[labels > 0])
    centres = unit(cluster_sums(genes.shapes, labels)[found - 1]).astype(np.float32)
    alike = correlations(genes.shapes[left], genes.seen[left], centres)
    pool = genes.deviations[left]
    if 2 * len(left) < len(labels):
        # What a few leftover genes have in common is the fringe of a cluster, not an offset.
        pool = pool - pool.mean(axis=0)
    draws = rng.integers(len(left), size=(_SHUFFLED_GENES, pool.shape[1]))
    shuffled = Genes.of(np.take_along_axis(pool, draws, axis=0))
    chance = np.sort(correlations(shuffled.shapes, shuffled.seen, centres).max(axis=1))
    best = alike.max(axis=1)
    ranked = np.sort(best)[::-1]
    expected = (len(chance) + 1 - np.searchsorted(chance, ranked)) / len(chance) * len(left)
    safe = ranked[_MIN_EXCESS * (expected + np.sqrt(expected)) <= np.arange(1, len(left) + 1)]
    adopted = best >= max(safe.min(initial=np.inf), _MIN_TIGHTNESS)
    labels = labels.copy()
    labels[left[adopted]] = found[alike[adopted].argmax(axis=1)]
    return labels
