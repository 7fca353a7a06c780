"""The similarity threshold of CLICK, CAST, HCS and sequential k-means, estimated from the data.

As in Sharan and Shamir (2000), two genes of one cluster are called mates; others are strangers.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from spotwise.cluster.cityblock import cityblock
from spotwise.cluster.distances import BY_LEVEL, BY_SHAPE, as_points, cross_distances, ranks
from spotwise.cluster.profiles import unit
from spotwise.model import Floats, Integers, Partition
from spotwise.settings.cluster import ClusterSettings, Distance
from spotwise.threads import chunks, in_threads

log = logging.getLogger(__name__)

_PROBES = 1500
_MAX_SHUFFLES = 20
_RANKS = (4, 12, 36)
"""A gene has mates if its neighbour of one of these ranks is nearer than any in shuffled data."""
_MARGIN = 0.75
_MIN_WITH_MATES = 5
_MAX_WITH_MATES = 300
_FARTHEST = 0.95
_WIDER = 0.15
"""Mates are sought this share of the way from near neighbours to strangers."""
_DOMINANT = 0.05
"""A shuffled cluster with more than this share of the genes is no accident: it echoes a pattern
so common that it shifts whole samples."""
_FAR = np.float32(1e30)


@dataclass(frozen=True)
class Mates:
    """Two normal distributions of the distance between genes: of mates, and of strangers."""

    mean: float
    spread: float
    strangers_mean: float
    strangers_spread: float
    share: float
    """Of all pairs, those that are mates."""

    def log_odds(self, apart: Floats) -> Floats:
        """That two genes are mates. Held level beyond the two means, where it would turn back."""
        apart = np.clip(apart, self.mean - self.spread, self.strangers_mean)
        own = (apart - self.mean) / self.spread
        other = (apart - self.strangers_mean) / self.strangers_spread
        prior = float(np.log(self.share / (1 - self.share) * self.strangers_spread / self.spread))
        return np.asarray(prior + (other**2 - own**2) / 2)

    @property
    def limit(self) -> float:
        """The distance at which the odds are even."""
        steps = np.linspace(self.mean, self.strangers_mean, 1000)
        return float(steps[np.abs(self.log_odds(steps)).argmin()])

    @classmethod
    def of(cls, mates: Floats, pairs: Floats) -> Self | None:
        """Fit to distances between mates and between any two genes, unless they are the same."""
        mean, spread = float(mates.mean()), float(mates.std())
        beyond = max(2 * spread, (float(np.quantile(pairs, _FARTHEST)) - mean) / 3)
        strangers = pairs[pairs > mean + beyond]
        if len(strangers) < 2 or strangers.mean() - mean < 1e-6 * strangers.mean():
            return None
        far = float(np.median(strangers))
        # Held so that identical genes have a spread, and lumpy strangers do not cover the mates.
        gap = far - mean
        far_spread = float(np.clip(far - np.quantile(strangers, 0.16), gap / 10, gap / 3.5))
        spread = max(spread, gap / 12)
        share = float(np.clip(2 * np.mean(pairs <= mean), 1 / len(pairs), 0.5))
        return cls(mean, spread, far, far_spread, share)


def by_threshold(
    values: Floats,
    settings: ClusterSettings,
    method: Callable[[Floats, Distance, float], Integers],
) -> Partition:
    """Run a method at the user's threshold, or else at the one that the data give.

    Parameters
    ----------
    values
        (genes, samples), with NaN where a value is missing.
    settings
        The method and its options.
    method
        It takes the points, the distance, and the limit within which two genes are similar.
    """
    distance, given = settings.distance, settings.threshold
    if given is None:
        return by_mates(values, settings, lambda rows, mates: method(rows, distance, mates.limit))
    limit = given if distance in BY_LEVEL else 1 - given
    return Partition(method(points_of(values, distance), distance, limit))


def by_mates(
    values: Floats, settings: ClusterSettings, method: Callable[[Floats, Mates], Integers]
) -> Partition:
    """Run a method, and keep the clusters that are larger than any in permuted data.

    Parameters
    ----------
    values
        (genes, samples), with NaN where a value is missing.
    settings
        The method and its options.
    method
        It takes the points and the fitted `Mates`.
    """
    distance, rng = settings.distance, np.random.default_rng(settings.seed)
    points = points_of(values, distance)
    mates = _estimate(values, points, distance, rng)
    if mates is None:
        log.info("No genes are more alike than shuffled ones, so all stay in cluster 0.")
        return Partition(np.zeros(len(values), int))
    level = distance in BY_LEVEL
    log.info(
        "Two genes count as alike %s of %.3g.",
        "within a distance" if level else "above a correlation",
        mates.limit if level else 1 - mates.limit,
    )
    labels = method(points, mates)
    chance = np.bincount(method(_shuffled(values, distance, rng), mates))[1:]
    sizes, largest = np.bincount(labels), chance[chance <= _DOMINANT * len(labels)].max(initial=2)
    return Partition(np.where(sizes[labels] > largest, labels, 0))


def points_of(values: Floats, distance: Distance) -> Floats:
    """The rows as `point_distances` needs them.

    For a correlation a gap takes the gene's mean, so that genes with few samples in common are not
    similar by chance.

    Parameters
    ----------
    values
        (genes, samples), with NaN where a value is missing.
    distance
        How two genes are compared.
    """
    if distance not in BY_LEVEL:
        return np.ascontiguousarray(as_points(values, distance), np.float32)
    levels = np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0).clip(1)
    return np.ascontiguousarray(values - levels, np.float32)


def point_distances(rows: Floats, others: Floats, distance: Distance) -> Floats:
    """(rows, others) distances in float32. Genes with no sample in common are far apart.

    Parameters
    ----------
    rows, others
        Points, as `points_of` gives them.
    distance
        How two genes are compared.
    """
    if distance not in BY_LEVEL:
        alike = rows @ others.T
        if distance == "absolute":
            np.abs(alike, out=alike)
        np.subtract(1, alike, out=alike)
        return np.asarray(np.maximum(alike, 0, out=alike))
    if distance == "manhattan":
        parts = chunks(len(rows), 128)
        apart = np.vstack(in_threads(lambda part: cityblock(rows[part], others, True), parts))
    else:
        apart = np.empty((len(rows), len(others)), np.float32)
        for part in chunks(len(rows), 512):
            apart[part] = cross_distances(rows[part], others, distance)
    return np.asarray(np.fmin(apart, _FAR, out=apart))


def fingerprint(members: Floats, distance: Distance) -> Floats:
    """A cluster's centroid, which CLICK calls its fingerprint.

    Parameters
    ----------
    members
        The cluster's points, as `points_of` gives them.
    distance
        How two genes are compared.
    """
    if distance in BY_LEVEL:
        counts = np.isfinite(members).sum(axis=0).astype(np.float32)
        return np.asarray(np.nansum(members, axis=0) / np.where(counts > 0, counts, np.nan))
    if distance == "absolute":
        members = np.where((members @ members[0])[:, None] < 0, -members, members)
    return np.asarray(unit(members.sum(axis=0, keepdims=True))[0])


def _shuffled(values: Floats, distance: Distance, rng: np.random.Generator) -> Floats:
    """Points with each sample's values permuted, which keeps its offset and its outliers."""
    if distance in BY_SHAPE:
        values = ranks(values) if distance == "spearman" else values
        values = values - np.nanmean(values, axis=1, keepdims=True)
    elif distance == "uncentred":
        values = values / np.sqrt(np.nanmean(values**2, axis=1, keepdims=True))
    permuted = values.copy()
    for column in permuted.T:
        seen = np.isfinite(column)
        column[seen] = rng.permutation(column[seen])
    return points_of(permuted, distance)


def _estimate(
    values: Floats, points: Floats, distance: Distance, rng: np.random.Generator
) -> Mates | None:
    """Take as mates the genes around those whose surroundings are denser than chance allows."""
    places = [rank for rank in _RANKS if rank < len(points)]
    if not places:
        return None
    probes = rng.permutation(len(points))[:_PROBES]
    neighbours, reach, pairs = _nearest_neighbours(points, probes, places, distance, rng)
    repeats = min(-(-_PROBES // len(probes)), _MAX_SHUFFLES)
    shuffles = (_shuffled(values, distance, rng) for _ in range(repeats))
    chance = np.vstack(
        [_nearest_neighbours(rows, probes, places, distance, rng)[1] for rows in shuffles]
    )
    least, low = np.quantile(chance, [0, 0.1], axis=0)
    # Noise beats one shuffle's record half of the time, but not by the length of its tail.
    beyond = reach < least * (least / np.maximum(low, 1e-30)) ** _MARGIN
    if beyond.any(axis=1).sum() < min(_MIN_WITH_MATES, len(points) / 2):
        return None
    dense, pairs = reach < least, pairs[pairs < _FAR]
    chosen = np.flatnonzero(dense.any(axis=1))[:_MAX_WITH_MATES]
    cores = [points[neighbours[probe, : places[dense[probe].argmax()]]] for probe in chosen]
    centres = np.array([fingerprint(core, distance) for core in cores])
    # The nearest neighbours are the least noisy of a gene's mates, so look further around them.
    near = float(np.median(reach[chosen, 0]))
    # Where one cluster holds nearly all genes, most pairs are mates, so look at the farthest.
    far = max(float(np.quantile(pairs, _FARTHEST)), near)
    radius = near + _WIDER * (far - near)
    mates = [np.empty(0, np.float32)]
    for row in point_distances(centres, points, distance) <= radius:
        some = points[rng.permutation(np.flatnonzero(row))[:6]]
        if len(some) > 1:
            mates.append(point_distances(some, some, distance)[np.triu_indices(len(some), 1)])
    found = np.concatenate(mates)
    return Mates.of(found[found < _FAR], pairs) if (found < _FAR).any() else None


def _nearest_neighbours(
    points: Floats,
    probes: Integers,
    places: list[int],
    distance: Distance,
    rng: np.random.Generator,
) -> tuple[Integers, Floats, Floats]:
    """Each probe's nearest genes, its distances to those at `places`, and some to any genes."""
    neighbours, reach, pairs = [], [], []
    for part in chunks(len(probes), 256):
        apart = point_distances(points[probes[part]], points, distance)
        apart[np.arange(len(apart)), probes[part]] = np.inf
        near = np.argpartition(apart, places[-1] - 1, axis=1)[:, : places[-1]]
        near = np.take_along_axis(near, np.take_along_axis(apart, near, 1).argsort(axis=1), 1)
        neighbours.append(near)
        reach.append(np.take_along_axis(apart, near[:, np.array(places) - 1], 1))
        pairs.append(apart[:, rng.permutation(len(points))[:200]].ravel())
    return np.vstack(neighbours), np.vstack(reach), np.concatenate(pairs)
