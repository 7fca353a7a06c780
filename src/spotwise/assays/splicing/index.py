"""The splicing index: a probe's change less its gene's (Clark 2002, doi:10.1126/science.1069415).

Only the part of an index that no background or saturation could make is tested.
"""

import logging
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from spotwise.assays.robust import MAD_TO_SD
from spotwise.assays.splicing.response import CHANGED, Response, fit_response
from spotwise.assays.splicing.variance import ProbeVariances, fit_variances, group_means
from spotwise.errors import SpotwiseError
from spotwise.fdr import q_values
from spotwise.model import Booleans, Floats, Integers

log = logging.getLogger(__name__)

_MIN_OTHERS = 2
_STRAY = 3.5
"""Standard errors from the gene's median at which a probe has no say in the gene's change."""
_MIN_FOR_SLOPES = 30
_SURPLUS = 0.03
_VOTES = (0.2, 0.8)


@dataclass(frozen=True)
class Indices:
    """Each array has a value for each probe."""

    gene_change: Floats
    """By the gene's other probes."""
    index: Floats
    t: Floats
    p_value: Floats
    """NaN where the probe is not tested."""
    dark: Booleans
    """At the background in both groups."""
    saturated: Booleans
    """In both groups."""
    limited: Booleans
    """The background or saturation could make half the index or more."""
    response: Response
    noise: ProbeVariances
    """Of a single reading, without what all probes of its gene share."""


def splicing_indices(case: Floats, control: Floats, genes: Integers) -> Indices:
    """From (probes, samples) log2 intensities, each probe having a value in both groups."""
    first, second = np.nanmean(case, axis=1), np.nanmean(control, axis=1)
    change, low, high = first - second, np.minimum(first, second), np.maximum(first, second)
    response = fit_response(first, second, group_medians(change, genes, np.ones(len(genes))))
    dark, saturated = high <= response.background, low >= response.ceiling
    live = ~dark & ~saturated

    residuals = np.hstack([case - first[:, None], control - second[:, None]])
    levels = np.column_stack([first, second])
    counts = np.column_stack([np.isfinite(group).sum(axis=1) for group in (case, control)])
    degrees = counts.sum(axis=1) - 2
    headroom = response.headroom(low, high)
    # Nearly equal, as a bright probe may be stuck on another transcript.
    votes = live * headroom.clip(*_VOTES)

    def noise_about(votes: Floats) -> tuple[ProbeVariances, Floats]:
        own = residuals - np.column_stack([_of_others(r, genes, votes) for r in residuals.T])
        noise = fit_variances(own, levels.mean(axis=1), degrees)
        return noise, np.sqrt((noise.variances(levels) / counts).sum(axis=1))

    noise, error = noise_about(votes)
    middle = group_medians(change, genes, votes)
    slopes = _slope_spread(change - middle, middle, error, headroom > _VOTES[1])
    votes = votes * (np.abs(change - middle) < _STRAY * np.hypot(error, slopes * middle))
    votes = votes * headroom.clip(*_VOTES) / noise.trend(levels).mean(axis=1)
    noise, error = noise_about(votes)
    gene_change = _of_others(change, genes, votes)
    error = np.hypot(error, slopes * gene_change)

    # The gene's own change may be shrunk, as when it is off in one group.
    sure = np.sign(change) * np.maximum(np.abs(change) - error, 0)
    most = response.most(sure, levels.mean(axis=1))
    up, down = (sign * _top_third(sign * most, genes, live) for sign in (1, -1))
    up, down = (np.where(sign * far > 0, far, gene_change) for sign, far in ((1, up), (-1, down)))
    others = np.bincount(genes, live)[genes] - live
    tested = live & (others >= _MIN_OTHERS) & (np.bincount(genes, votes > 0)[genes] > (votes > 0))
    if not tested.any():
        raise SpotwiseError(
            f"no gene has {_MIN_OTHERS + 1} probes above the background, the least in which one "
            "can differ from the rest; check the column that gives each probe's gene"
        )

    def test(near: Floats) -> tuple[Floats, Floats, Floats]:
        ends = [near, gene_change, up, down]
        excess = change - np.clip(change, np.min(ends, axis=0), np.max(ends, axis=0))
        t = np.where(tested, excess / error, np.nan)
        return excess, t, 2 * stdtr(noise.degrees, -np.abs(t))

    excess, t, p = test(response.least(gene_change, low, high))
    if _mostly_lagging(change, gene_change, q_values(p) < 0.1):
        log.info(
            "Probes fall short of their gene's change more often than they pass it, as when "
            "they bind other transcripts; so falling short is not counted as splicing."
        )
        excess, t, p = test(np.zeros(len(genes)))
    index = change - gene_change
    limited = tested & (np.abs(index) > 2 * np.maximum(np.abs(excess), error))
    index, gene_change = np.where(tested, [index, gene_change], np.nan)
    return Indices(gene_change, index, t, p, dark, saturated, limited, response, noise)


def group_medians(values: Floats, groups: Integers, weights: Floats) -> Floats:
    """For each value, the weighted median of its group. Groups count from 0 with no gap."""
    totals = np.bincount(groups, weights)[groups]
    shares = np.divide(weights, totals, out=1 / np.bincount(groups)[groups], where=totals > 0)
    order = np.lexsort((values, groups))
    # Each group's shares add up to 1, so the middle of group N lies at N + 0.5.
    reached, middles = np.cumsum(shares[order]), np.arange(groups.max() + 1) + 0.5
    ends = [values[order[np.searchsorted(reached, middles + nudge)]] for nudge in (-1e-7, 1e-7)]
    return np.asarray(np.mean(ends, axis=0)[groups])


def _of_others(values: Floats, genes: Integers, votes: Floats) -> Floats:
    """For each probe, the weighted mean of its gene's other probes; 0 if none has a vote."""
    votes, values = votes * np.isfinite(values), np.nan_to_num(values)
    whole = np.bincount(genes, votes)[genes]
    rest = whole - votes
    sums = group_means(values, genes, votes) * whole - values * votes
    return np.asarray(np.divide(sums, rest, out=np.zeros(len(genes)), where=rest > 1e-9 * whole))


def _top_third(values: Floats, genes: Integers, live: Booleans) -> Floats:
    """For each live probe, the value that a third of its gene's other live probes reach."""
    order = np.lexsort((-values, ~live, genes))
    starts = np.searchsorted(genes[order], genes)
    place = starts + np.maximum(np.bincount(genes, live).astype(int)[genes] - 2, 0) // 3
    place += np.argsort(order) <= place
    return np.asarray(values[order[np.minimum(place, len(order) - 1)]])


def _slope_spread(index: Floats, gene_change: Floats, error: Floats, clear: Booleans) -> float:
    """By what share of a gene's change its probes differ, even far from both limits."""
    used = clear & (np.abs(gene_change) >= CHANGED)
    if used.sum() < _MIN_FOR_SLOPES:
        return 0.0
    excess = ((MAD_TO_SD * index[used]) ** 2 - error[used] ** 2) / gene_change[used] ** 2
    return float(np.sqrt(max(np.median(excess), 0)))


def _mostly_lagging(change: Floats, gene_change: Floats, called: Booleans) -> bool:
    """True events pass their gene's change as often as they fall short, so a surplus is false."""
    share = change[called] * np.sign(gene_change[called])
    size = np.abs(gene_change[called])
    lags, leads = ((size >= CHANGED) & side for side in (share < size, share > size))
    return bool(lags.sum() - leads.sum() > _SURPLUS * called.sum())
