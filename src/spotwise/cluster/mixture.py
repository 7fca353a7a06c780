"""A mixture model of clusters and noise, grown while its penalised likelihood rises.

A gene is a shape, which is a point on a sphere, and an amplitude. A cluster draws shapes from a
spherical Cauchy distribution (Kato and McCullagh 2020) and log amplitudes from a normal one. The
background is noise, whose level may differ between genes and between samples. Densities are
logs, and relative to shapes spread evenly over the sphere.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spotwise.cluster.profiles import centred, correlations, unit
from spotwise.model import Array, Floats, Integers

MIN_SIZE = 5

_NEIGHBOURS = 8
_CANDIDATES = 40
_MAX_ROUNDS = 25
_SIMILAR = 0.5
_NOISE_SAMPLE = 3000
_MAX_TIGHTNESS = 0.9995
_MIN_SPREAD = 0.15
"""Of log amplitudes: no two are told apart more finely, even if rows were standardised."""


@dataclass(frozen=True)
class GeneProfiles:
    """All float32; the first axis is the gene."""

    deviations: Floats
    shapes: Floats
    seen: Floats
    """1 for a value and 0 for a gap."""
    freedom: Floats
    """The dimension of the gene's sphere: its number of values, less 2."""
    amplitude: Floats
    """Log of the standard deviation."""

    @classmethod
    def of(cls, values: Floats) -> Self:
        """From rows of three or more values, scaled so that a typical amplitude is near 1."""
        deviations, seen = centred(values), np.isfinite(values)
        freedom = seen.sum(axis=1) - 2
        amplitude = np.log((deviations**2).sum(axis=1) / (freedom + 1) + 1e-30) / 2
        amplitude = np.clip(amplitude, -10, 10)
        directions = unit(deviations)
        scaled = directions * (np.exp(amplitude) * np.sqrt(freedom + 1))[:, None]
        arrays = scaled, directions, seen, freedom, amplitude
        return cls(*(array.astype(np.float32) for array in arrays))

    def take(self, rows: Array | slice) -> Self:
        return type(self)(*(array[rows] for array in vars(self).values()))


@dataclass(frozen=True)
class Components:
    """The first axis is the cluster."""

    centres: Floats
    tightness: Floats
    """The typical correlation of a member with the centre."""
    amplitude: Floats
    spread: Floats
    sizes: Floats

    def take(self, rows: Array) -> Self:
        return type(self)(*(array[rows] for array in vars(self).values()))

    def plus(self, other: Self) -> Self:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*map(np.concatenate, pairs))

    def densities(self, genes: GeneProfiles) -> tuple[Floats, Floats]:
        """(genes, clusters): log of size times density, and each gene's weight in the centre."""
        influence = 1 / (1 - self.tightness * correlations(genes.shapes, genes.seen, self.centres))
        shape = genes.freedom[:, None] * np.log(influence * np.sqrt(1 - self.tightness**2))
        level = ((genes.amplitude[:, None] - self.amplitude) / self.spread) ** 2 / 2
        return shape - level + np.log(self.sizes / self.spread), influence

    def penalty(self, total: int) -> Floats:
        """Each component's description length in nats, which its likelihood gain must exceed."""
        precision = self.sizes * self.tightness**2 / (1 - self.tightness**2)
        freedom = self.centres.shape[1] - 2
        return np.asarray(freedom / 2 * (1 + np.log1p(precision)) + np.log(total * self.sizes) + 3)


def fit_mixture(genes: GeneProfiles, rng: np.random.Generator) -> tuple[Components, Floats]:
    """The clusters, and (genes, 1 + clusters) membership with the background first.

    Parameters
    ----------
    genes
        The profiles to cluster.
    rng
        The source of every random choice.
    """
    total = len(genes.shapes)
    neighbours = _neighbours(genes, rng)
    seeds = _seeds(genes, neighbours)
    clusters = seeds.take(np.arange(0))
    shares = np.ones((total, 1), np.float32)
    density = _background(genes, shares[:, 0])
    best, count = -np.inf, _CANDIDATES
    for _ in range(_MAX_ROUNDS):
        candidates = seeds.take(_best_seeds(seeds, neighbours, density, genes, count, rng))
        new = _select_components(genes, candidates, density)
        if not len(new.sizes):
            break
        count = min(max(_CANDIDATES, 2 * len(new.sizes)), 4 * _CANDIDATES)
        steps = 12 if 4 * len(new.sizes) > len(clusters.sizes) else 4
        clusters, shares, density = _expectation_maximisation(
            genes, clusters.plus(new), shares[:, 0], steps
        )
        score = density.sum(dtype=float) - clusters.penalty(total).sum()
        if score < best + 1:
            break
        best = score
    return clusters, shares


def _maximisation_step(genes: GeneProfiles, shares: Floats, influence: Floats) -> Components:
    """The M step: components that are more likely, given (genes, clusters) membership."""
    sizes = shares.sum(axis=0) + 1e-6
    weights = shares * influence
    means = weights.T @ genes.shapes / (weights.sum(axis=0)[:, None] + 1e-6)
    amplitude = genes.amplitude @ shares / sizes
    variance = np.maximum(genes.amplitude**2 @ shares / sizes - amplitude**2, 0)
    tightness = np.minimum(np.linalg.norm(means, axis=1), _MAX_TIGHTNESS)
    return Components(unit(means), tightness, amplitude, np.sqrt(variance + _MIN_SPREAD**2), sizes)


def _background(genes: GeneProfiles, share: Floats) -> Floats:
    """Fit noise to the genes by their `share` in it; return its log of size times density."""
    standardised = genes.amplitude.std() < _MIN_SPREAD / 3
    rows = slice(None, None, -(-len(share) // _NOISE_SAMPLE))
    # Where most genes are in clusters, an offset of the rest is only the fringe of the largest.
    shifted = bool(share.mean() > 0.5 and not standardised)
    offsets, weights = _sample_noise(genes.take(rows), share[rows], shifted=shifted)
    _, squares, total = _whiten(genes, offsets, weights)
    volume = (genes.seen @ np.log(weights) + np.log((genes.freedom + 2) / total)) / 2
    level = np.log(squares / (genes.freedom + 1)) / 2
    shape = volume - (genes.freedom + 1) * (level - genes.amplitude)
    # Noisy samples add to a gene's amplitude, unless the rows were standardised afterwards.
    amplitude = genes.amplitude if standardised else level
    return np.asarray(shape + _amplitude_density(amplitude, share), np.float32)


def _sample_noise(genes: GeneProfiles, share: Floats, *, shifted: bool) -> tuple[Floats, Floats]:
    """Each sample's offset and relative precision, by Tyler's estimate, which ignores amplitude.

    The offsets are held below the noise. Anything larger is a pattern, and for a cluster to take.
    """
    columns = genes.shapes.shape[1]
    offsets, weights = np.zeros(columns, np.float32), np.ones(columns, np.float32)
    for _ in range(5):
        residuals, squares, total = _whiten(genes, offsets, weights)
        precision = share * (genes.freedom + 1) / squares
        observed = precision @ residuals**2 * weights
        expected = share @ (genes.seen * (1 - weights / total[:, None]))
        if shifted:
            nearness = np.sqrt(precision * share)
            offsets += nearness @ residuals / (nearness @ genes.seen + columns)
            noise = np.exp(share @ np.log((residuals**2).mean(axis=1) + 1e-12) / share.sum() / 2)
            offsets *= noise / max(offsets.std(), noise)
        weights = weights * (expected + columns) / (observed + columns)
        weights /= np.exp(np.log(weights).mean())
    return offsets, weights


def _whiten(genes: GeneProfiles, offsets: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Each gene's residuals, their weighted sum of squares, and the sum of its weights."""
    total = genes.seen @ weights
    shifted = (genes.deviations - offsets) * genes.seen
    residuals = (shifted - (shifted @ weights / total)[:, None]) * genes.seen
    return residuals, residuals**2 @ weights + 1e-12, total


def _amplitude_density(amplitude: Floats, share: Floats) -> Floats:
    """A smoothed histogram, with one gene's worth spread over all so that it is never empty."""
    step = _MIN_SPREAD / 4
    bins = ((amplitude - amplitude.min()) / step).round().astype(int)
    kernel = np.exp(-((np.arange(-16, 17) / 4) ** 2) / 2) / _MIN_SPREAD
    counts = np.convolve(np.bincount(bins, share + 1 / len(share)), kernel)[16:]
    return np.asarray(np.log(counts[bins]))


def _neighbours(genes: GeneProfiles, rng: np.random.Generator) -> Integers:
    """(seeds, neighbours): the genes most like each of up to 5,000 genes, itself included."""
    points = np.column_stack([genes.shapes, genes.amplitude * 0.3])
    lengths = (points**2).sum(axis=1) / 2
    chosen = rng.permutation(len(points))[:5000]
    count = min(_NEIGHBOURS, len(points))
    return np.concatenate(
        [
            np.argpartition(lengths - points[rows] @ points.T, count - 1, axis=1)[:, :count].copy()
            for rows in np.array_split(chosen, -(-len(chosen) // 200))
        ]
    )


def _seeds(genes: GeneProfiles, neighbours: Integers) -> Components:
    means, levels = genes.shapes[neighbours].mean(axis=1), genes.amplitude[neighbours]
    return Components(
        unit(means),
        np.minimum(np.linalg.norm(means, axis=1), _MAX_TIGHTNESS),
        levels.mean(axis=1),
        np.sqrt(levels.var(axis=1) + _MIN_SPREAD**2),
        np.full(len(means), neighbours.shape[1], np.float32),
    )


def _best_seeds(
    seeds: Components,
    neighbours: Integers,
    density: Floats,
    genes: GeneProfiles,
    count: int,
    rng: np.random.Generator,
) -> Integers:
    """Seeds that are denser than the mixture expects and share no gene, and a few at random."""
    own = -genes.freedom[neighbours].mean(axis=1) / 2 * np.log(1 - seeds.tightness**2)
    surprise = own - np.log(seeds.spread) - density[neighbours].mean(axis=1)
    taken = np.zeros(len(density), bool)
    chosen = list(rng.integers(len(neighbours), size=_CANDIDATES // 4))
    for seed in np.argsort(-surprise, kind="stable"):
        if not taken[neighbours[seed]].any():
            taken[neighbours[seed]] = True
            chosen.append(seed)
            if len(chosen) == count:
                break
    return np.array(chosen)


def _select_components(genes: GeneProfiles, candidates: Components, density: Floats) -> Components:
    """Fit each candidate beside the present mixture, and keep those that exceed their penalty."""
    total = len(density)
    for _ in range(12):
        own, influence = candidates.densities(genes)
        rest = density[:, None] + np.log(np.maximum(1 - candidates.sizes / total, 1 / total))
        candidates = _maximisation_step(genes, 1 / (1 + _exp(rest - own)), influence)
    own, _ = candidates.densities(genes)
    remainder = np.log(np.maximum(1 - candidates.sizes / total, 1 / total))
    penalty = np.where(candidates.sizes < MIN_SIZE - 0.5, np.inf, candidates.penalty(total))
    own = np.ascontiguousarray(own.T)

    def gains(index: int) -> Floats:
        return np.asarray(_softplus(own[index] - density - remainder[index]) + remainder[index])

    # A candidate's net gain falls as others join, so only the leader's is computed again.
    kept, net_gain = [], np.array([gains(index).sum() for index in range(len(own))]) - penalty
    while net_gain.max() > 0:
        best = int(net_gain.argmax())
        gain = gains(best)
        net_gain[best] = gain.sum() - penalty[best]
        if net_gain[best] > 0 and net_gain[best] >= net_gain.max():
            kept.append(best)
            density, net_gain[best] = density + gain, 0
    return candidates.take(np.array(kept, int))


def _expectation_maximisation(
    genes: GeneProfiles, clusters: Components, noise: Floats, steps: int
) -> tuple[Components, Floats, Floats]:
    """Refit everything, dropping the components that no longer exceed their penalty."""
    total = len(noise)
    while True:
        for step in range(steps):
            own, influence = clusters.densities(genes)
            if step % 3 == 0:
                background = _background(genes, noise)
            joint = np.column_stack([background, own])
            peak = joint.max(axis=1, keepdims=True)
            shares = _exp(joint - peak)
            sums = shares.sum(axis=1, keepdims=True)
            shares /= sums
            noise = shares[:, 0]
            if step < steps - 1:
                clusters = _maximisation_step(genes, shares[:, 1:], influence)
        density = (peak + np.log(sums))[:, 0]
        net_gain = _likelihood_gains(joint, density, shares) - clusters.penalty(total)
        net_gain[clusters.sizes < MIN_SIZE - 0.5] = -np.inf
        if net_gain.min(initial=1) > 0:
            return clusters, shares, density
        clusters, steps = clusters.take(~_redundant(clusters, net_gain)), 4


def _redundant(clusters: Components, net_gain: Floats) -> Array:
    """The components with no net gain, but for those that are similar to a worse one.

    Of two similar components, either may have a gain once the other is gone.
    """
    rank = np.argsort(np.argsort(net_gain, kind="stable"))
    similar = (clusters.centres @ clusters.centres.T > _SIMILAR) & (rank < rank[:, None])
    return np.asarray((net_gain <= 0) & ~similar.any(axis=1))


def _likelihood_gains(joint: Floats, density: Floats, shares: Floats) -> Floats:
    """The log likelihood that would be lost if each cluster's genes went to the others."""
    loss = -np.log1p(-np.minimum(shares, 0.9))
    # Where one cluster has nearly all of a gene, what is left is too small to get by subtraction.
    rows, columns = np.nonzero(shares > 0.9)
    others = joint[rows]
    others[np.arange(len(rows)), columns] = -np.inf
    peak = others.max(axis=1, initial=-1e30)
    rest = peak + np.log(_exp(others - peak[:, None]).sum(axis=1))
    loss[rows, columns] = density[rows] - rest
    left = np.maximum(1 - shares.mean(axis=0), 1 / len(joint))
    return np.asarray(loss.sum(axis=0) + len(joint) * np.log(left))[1:]


def _exp(powers: Floats) -> Floats:
    """Clipped, since float32 overflows, and is slow on numbers that underflow."""
    return np.asarray(np.exp(np.clip(powers, -40, 40)))


def _softplus(powers: Floats) -> Floats:
    """log(1 + exp(powers)), many times faster than `np.logaddexp`."""
    return np.asarray(np.maximum(powers, 0) + np.log(1 + _exp(-np.abs(powers))))
