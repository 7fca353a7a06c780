"""Normalisation: each sample's backgrounds and gains, taken from its own homozygotes.

Loess and quantiles will not do: the ratios are the signal, and one allele may be rare throughout.
"""

from dataclasses import dataclass

import numpy as np

from spotwise.assays.genotype.gains import likely_ratios
from spotwise.model import Floats

MANY_SITES = 100
"""With fewer, a sample's intensities say more about its genotypes than about its scan."""
_ENOUGH = 10
"""Cells of one genotype from which to take a median."""
_POOL = 50_000
_DIM = 0.15
_OTHER_GENOTYPE = 0.9
"""How far the log of A over B lies from its site's median in a sample of another genotype."""
_SAME_RATIO = 0.35
"""How near the logs of two estimates of the ratio of the gains lie if they agree."""
_LEAST_STEP = 0.15
"""Of a channel's upper quartile. A channel that moves less shows only noise or a deletion."""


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


def find_levels(a: Floats, b: Floats) -> list[tuple[Levels, float]]:
    """The levels that the intensities allow, each with its probability, the likeliest first."""
    pool = np.stack([a, b]).astype(np.float64)[:, np.isfinite(a + b)]
    pool = pool[:, np.random.default_rng(0).permutation(pool.shape[1])[:_POOL]]
    return [(_levels(a, b, pool, guess), chance) for guess, chance in _guesses(a, b, pool)]


def _guesses(a: Floats, b: Floats, pool: Floats) -> list[tuple[Floats, float]]:
    guess, steps = _quantile_guess(pool), allele_steps(a, b)
    stepped = (steps > _LEAST_STEP * np.abs(np.quantile(pool, 0.75, axis=1))).all()
    by_steps = steps[0] / steps[1] if stepped else None
    # Over a high background, the quantiles may take a rare allele's heterozygotes for homozygotes.
    if guess is not None:
        agreed = not by_steps or abs(np.log(guess[1, 0] / guess[1, 1] / by_steps)) < _SAME_RATIO
        least, most = np.quantile(pool, [0.03, 0.97], axis=1, keepdims=True)
        both_common = (pool > least + 0.25 * (most - least)).mean(axis=1).min() > 0.35
        if agreed or both_common:
            return [(guess, 1)]
    if len(a) < MANY_SITES:
        # The steps of a few sites show those sites' own biases as much as the channels' gains.
        ratios = likely_ratios(a, b, by_steps)
    elif by_steps:
        ratios = [(by_steps, 1)]
    else:
        return [(_first_guess(pool), 1)]
    return [
        (_even_guess(pool / np.array([[ratio], [1]])) * [ratio, 1], chance)
        for ratio, chance in ratios
    ]


def _levels(a: Floats, b: Floats, pool: Floats, guess: Floats) -> Levels:
    """Levels of all samples together, then of each that has enough sites to show its own."""
    cells, shared = np.stack([a, b]).astype(np.float64), _refine(pool, guess)
    levels = np.repeat(_unmix(pool, shared)[..., None], a.shape[1], axis=2)
    typical = max(np.median((pool / shared[1, :, None]).sum(axis=0)), 1e-30)
    for sample in range(a.shape[1]):
        own = cells[:, np.isfinite(a[:, sample] + b[:, sample]), sample]
        if own.shape[1] < MANY_SITES:
            continue
        start = _quantile_guess(own)
        brightness = np.median((own / shared[1, :, None]).sum(axis=0)) / typical
        # A blank must not be turned up until its background passes for signal.
        if start is not None or brightness > _DIM:
            found = _refine(own, shared * brightness if start is None else start)
            levels[..., sample] = _unmix(own, found)
    return Levels(*levels)


def allele_steps(a: Floats, b: Floats) -> Floats:
    """How far A rises, and B falls, between the genotypes of one site; 0 if few sites vary.

    A sample gains of one allele what it loses of the other, so the two steps are in the ratio of
    the channels' gains, whatever the backgrounds and however rare an allele.
    """
    seen = np.isfinite(a + b)
    # A blank lacks the common allele without gaining the rare one.
    brightness = np.nansum(a + b, axis=0) / np.maximum(seen.sum(axis=0), 1)
    seen &= brightness >= 0.4 * np.median(brightness)
    if not seen.any():
        return np.zeros(2)
    cells = np.where(seen, [a, b], np.nan)
    soft = cells.clip(0) + 0.05 * np.nanmean(np.abs(cells), axis=(1, 2), keepdims=True) + 1e-30
    lean = np.log(soft[0]) - np.log(soft[1])
    lean -= quantile_of(lean, 0.5, axis=1)[:, None]
    others = np.abs(lean) > _OTHER_GENOTYPE
    if others.sum() < _ENOUGH:
        return np.zeros(2)
    moves = (cells - quantile_of(cells, 0.5, axis=2)[..., None]) * np.sign(lean)
    return np.asarray(np.median(moves[:, others], axis=1) * [1, -1])


def quantile_of(values: Floats, share: float, axis: int) -> Floats:
    """Like `np.nanquantile` with the nearest value, which loops in Python."""
    last = np.maximum(np.isfinite(values).sum(axis=axis, keepdims=True) - 1, 0)
    ranks = np.rint(share * last).astype(int)
    return np.take_along_axis(np.sort(values, axis=axis), ranks, axis).squeeze(axis)


def _even_guess(cells: Floats) -> Floats:
    """For channels that are alike."""
    floor = np.quantile(cells.min(axis=0), 0.25) if cells.shape[1] >= MANY_SITES else 0
    height = np.median(cells.max(axis=0)) - floor
    return np.array([[floor] * 2, [height if height > 0 else 1] * 2], float)


def _first_guess(cells: Floats) -> Floats:
    """The channels are alike, unless one is nearly always dark and too noisy for that."""
    levels = _even_guess(cells)
    low, middle, high, top = np.quantile(cells, [0.1, 0.5, 0.75, 0.99], axis=1)
    rare = middle.argmin()
    dark = high[rare] - low[rare] < middle.max() / 2 and middle[rare] < 0.7 * middle.max()
    tailed = high - low < (top - low) / 4
    if dark or (tailed[rare] and not tailed.all()):
        noise = middle[rare] - low[rare]
        carriers = cells[rare, cells[rare] > middle[rare] + 10 * noise] - middle[rare]
        if len(carriers) >= max(_ENOUGH, cells.shape[1] / 50):
            levels[1, rare] = 2 * np.median(carriers)
        levels[1, rare] = max(levels[1, rare], 20 * noise)
        levels[0] *= np.minimum(levels[1] / levels[1, rare], 1)
    return levels


def _quantile_guess(cells: Floats) -> Floats | None:
    """Each channel's own range, if both alleles are common enough to show it."""
    if cells.shape[1] < MANY_SITES or not _alternate(cells):
        return None
    least, low, high = np.quantile(cells, [0.03, 0.15, 0.97], axis=1)
    if (high <= np.maximum(low, 0)).any():
        return None
    signals = (cells - least[:, None]) / (high - least)[:, None]
    if not _three_genotypes(signals):
        # The brightest of a rare allele are heterozygotes, and the darkest of a common one are too.
        middle = np.median(cells, axis=1) / high
        high[middle.argmin()] *= 1.8 if middle.min() < 0.65 * middle.max() else 1
        low = np.minimum(low, high * max((low / high).min(), 0))
    return np.array([low, high - low])


def _refine(cells: Floats, guess: Floats) -> Floats:
    """Backgrounds and gains, as (2, 2), of (2, cells). What they do not show stays as guessed."""
    background, gain = guess.copy()
    enough, least = max(_ENOUGH, cells.shape[1] / 50), np.quantile(cells, 0.03, axis=1)
    for _ in range(6):
        signals = (cells - background[:, None]) / gain[:, None]
        shares, strength = balance(signals), signals.sum(axis=0)
        lit = strength > 0.2 * np.quantile(strength, 0.75)
        pure = [lit & (shares > 0.7), lit & (shares < -0.7)]
        groups = {n: cells[:, pure[n]] for n in range(2) if pure[n].sum() >= enough}
        middles = {n: np.median(group, axis=1) for n, group in groups.items()}
        if len(groups) == 2:
            # Heterozygotes look pure if one channel is turned up, but keep half of the other.
            rest = [
                (np.quantile(groups[1 - n][n], 0.7) - guess[0, n]) / (middles[n][n] - guess[0, n])
                for n in range(2)
            ]
            if max(rest) > 0.4:
                del middles[1 - int(np.argmax(rest))]
        if not middles:
            break
        main = max(middles, key=lambda n: pure[n].sum())
        other, ratio = 1 - main, gain[1 - main] / gain[main]
        mixed = lit & (shares * (other - main) < 0.4)
        background[other] = middles[main][other]
        if other in middles:
            background[main] = middles[other][main]
        else:
            background[main] = min(background[other] / ratio, least[main])
        gain[main] = max(middles[main][main] - background[main], 1e-3 * gain[main])
        if other in middles:
            ratio = (middles[other][other] - background[other]) / gain[main]
        elif mixed.sum() >= enough:
            halves = np.median(cells[:, mixed], axis=1) - background
            scatter = np.median(np.abs(groups[main][other] - background[other]))
            # Faint sites and crosstalk lie between too, but lack half of each allele.
            if 0.3 < halves[main] / gain[main] < 0.8 and halves[other] > 4 * scatter:
                ratio = halves[other] / halves[main]
        gain[other] = gain[main] * max(ratio, 1e-3 * gain[other] / gain[main])
    return np.array([background, gain])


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
    """Whether each allele piles up at its lowest, as a background does, and some lie between."""
    piled = (signals < 0.06).mean(axis=1).min() > 0.15
    return bool(piled and np.mean(np.abs(balance(signals)) < 0.35) > 0.1)


def _alternate(cells: Floats) -> bool:
    """Whether one allele is dark where the other is bright, as when both are common."""
    if not np.ptp(cells, axis=1).all():
        return False
    order = np.argsort(cells, axis=1)
    ranks = [np.searchsorted(one[by], one) for one, by in zip(cells, order, strict=True)]
    return bool(np.corrcoef(ranks)[0, 1] < -max(0.15, 3 / np.sqrt(cells.shape[1])))
