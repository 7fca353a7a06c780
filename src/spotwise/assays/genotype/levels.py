"""Each sample's backgrounds and gains, taken from its own homozygotes.

Loess and quantiles will not do: the ratios are the signal, and one allele may be rare throughout.
"""

from dataclasses import dataclass

import numpy as np

from spotwise.model import Floats

MANY_SITES = 100
"""With fewer, a sample's intensities say more about its genotypes than about its scan."""
_ENOUGH = 10
"""Cells of one genotype from which to take a median."""
_POOL = 50_000
_DIM = 0.15


@dataclass(frozen=True)
class Levels:
    """Each is (2, samples), for alleles A and B."""

    background: Floats
    gain: Floats
    """What two copies of the allele add to the background."""
    crosstalk: Floats
    """The share of the other allele's signal that shows up as this one's."""

    def signals(self, a: Floats, b: Floats) -> Floats:
        """(2, sites, samples): near 1 for two copies at a typical site, and 0 for none."""
        signals = (np.array([a, b]) - self.background[:, None]) / self.gain[:, None]
        return np.asarray(signals - self.crosstalk[:, None] * signals[::-1])


def balance(signals: Floats) -> Floats:
    """From -1 for only B to 1 for only A, and a little beyond where a background is low."""
    a, b = signals
    return np.asarray(np.clip((a - b) / np.maximum(a + b, 1e-6), -1.5, 1.5))


def look_logged(a: Floats, b: Floats) -> bool:
    """Linear intensities are not far below 0, and an absent allele has far less than the other."""
    seen = np.isfinite(a + b)
    high, low = np.maximum(a, b)[seen], np.minimum(a, b)[seen]
    if high.max() > 32:
        return False
    if np.mean(low < -np.abs(high) / 2) > 0.3:
        return True
    lower, middle, upper = np.quantile(high, [0.25, 0.5, 0.75])
    return bool(middle > 4 and upper - lower < middle / 4 and np.mean(low < high / 4) < 0.1)


def find_levels(a: Floats, b: Floats) -> Levels:
    """Levels of all samples together, then of each that has enough sites to show its own."""
    cells = np.stack([a, b]).astype(np.float64)
    pool = cells[:, np.isfinite(a + b)]
    pool = pool[:, np.random.default_rng(0).permutation(pool.shape[1])[:_POOL]]
    common = np.full(2, np.quantile(pool.min(axis=0), 0.1) if pool.shape[1] >= MANY_SITES else 0)
    height = np.median(pool.max(axis=0)) - common[0]
    shared = _refine(pool, np.array([common, np.full(2, height if height > 0 else 1)]))
    levels = np.repeat(_unmix(pool, shared)[..., None], a.shape[1], axis=2)
    typical = max(np.median(pool.sum(axis=0)), 1e-30)
    for sample in range(a.shape[1]):
        own = cells[:, np.isfinite(a[:, sample] + b[:, sample]), sample]
        if own.shape[1] >= MANY_SITES:
            brightness = np.median(own.sum(axis=0)) / typical
            found = _refine(own, shared * max(brightness, _DIM))
            # A blank must not be turned up until its background passes for signal.
            if (found[1] > _DIM * shared[1]).any() or _alternate(own):
                levels[..., sample] = _unmix(own, found)
    return Levels(*levels)


def _refine(cells: Floats, levels: Floats) -> Floats:
    """Backgrounds and gains, as (2, 2), of (2, cells). What they do not show stays as given."""
    levels = levels.copy()
    if cells.shape[1] >= MANY_SITES and _alternate(cells):
        low, high = np.quantile(cells, [0.03, 0.95], axis=1)
        if (high > np.maximum(low, 0)).all():
            # An allele that is never absent, as in a backcross, does not show its background.
            if not _three_genotypes((cells - low[:, None]) / (high - low)[:, None]):
                low = np.minimum(low, high * (max((low / high).min(), 0) + 0.02))
            levels = np.array([low, high - low])
    for _ in range(6):
        signals = (cells - levels[0, :, None]) / levels[1, :, None]
        shares, strength = balance(signals), signals.sum(axis=0)
        lit = strength > 0.2 * np.quantile(strength, 0.75)
        enough, gains = max(_ENOUGH, len(shares) / 50), np.full(2, np.nan)
        for allele, pure in enumerate((lit & (shares > 0.7), lit & (shares < -0.7))):
            if pure.sum() >= enough:
                middle = np.median(cells[:, pure], axis=1)
                levels[0, 1 - allele] = middle[1 - allele]
                gains[allele] = middle[allele] - levels[0, allele]
        if (found := gains > 0).any():
            relative, mixed = levels[1], lit & (np.abs(shares) < 0.5)
            if not found.all() and mixed.sum() >= enough:
                relative = np.median(signals[:, mixed], axis=1) * levels[1]
            levels[1] = np.where(found, gains, relative * (gains / relative)[found][0])
    return levels


def _unmix(cells: Floats, levels: Floats) -> Floats:
    """Part what an absent allele shows into background and crosstalk, which is a third row.

    To subtract it all would push a faint site's homozygotes far past their place.
    """
    shares = balance((cells - levels[0, :, None]) / levels[1, :, None])
    background = levels[0].copy()
    for allele, absent in enumerate((shares < -0.7, shares > 0.7)):
        if absent.sum() >= max(_ENOUGH, len(shares) / 50):
            background[allele] = min(np.quantile(cells[allele, absent], 0.1), background[allele])
    gain = levels[0] + levels[1] - background
    return np.array([background, gain, (levels[0] - background) / gain])


def _three_genotypes(signals: Floats) -> bool:
    """Whether each allele can be at its lowest where the other is bright, and some lie between."""
    bright = signals >= np.quantile(signals, 0.8, axis=1, keepdims=True)
    lowest = (np.quantile(signals[n, bright[1 - n]], 0.2) for n in range(2))
    return bool(max(lowest) < 0.06 and np.mean(np.abs(balance(signals)) < 0.35) > 0.1)


def _alternate(cells: Floats) -> bool:
    """Whether one allele is dark where the other is bright, as when both are common."""
    if not np.ptp(cells, axis=1).all():
        return False
    order = np.argsort(cells, axis=1)
    ranks = [np.searchsorted(one[by], one) for one, by in zip(cells, order, strict=True)]
    return bool(np.corrcoef(ranks)[0, 1] < -max(0.15, 3 / np.sqrt(cells.shape[1])))
