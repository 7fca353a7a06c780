"""Hybridisation signals to fingerprints: the chance that each oligo bound each clone."""

import numpy as np
from scipy.special import expit

from spotwise.model import Floats

_ROUNDS = 15
_SAMPLE = 1000
_KNEES = (0.03, 0.3, 1.0)
_POOLING = 5
"""An oligo's step from unbound to bound is drawn towards the common one, as by so many clones."""


def call_fingerprints(signals: Floats) -> Floats:
    """Clones by oligos, with NaN for a gap, to probabilities with the same gaps.

    The DNA in a spot and the label on an oligo each scale the signal, so both are fitted together
    with the two levels, unbound and bound. Signals may be linear, logs, or calls of 0 and 1.
    """
    values = signals.astype(np.float32)
    seen = values[np.isfinite(values)]
    if ((seen == seen.min()) | (seen == seen.max())).all():
        return np.asarray(np.sign(values - seen.min()))
    scales = _scales(values)
    scaled = values / scales
    # The inverse sinh is a log above its knee and linear below. Where a background was subtracted,
    # the knee stays above the noise around 0, which it would otherwise split into two levels.
    noise = np.nanquantile(scaled, min(1.8 * np.mean(seen <= 0), 0.85)) if seen.min() <= 0 else 0
    rows = slice(None, None, -(-len(values) // _SAMPLE))
    likelihoods = {0.0: _fit(values[rows])[1]}
    for knee in {max(knee, float(noise)) for knee in _KNEES}:
        slopes = -np.nansum(np.log(np.hypot(scaled[rows], knee) * scales[rows]), dtype=float)
        likelihoods[knee] = _fit(np.arcsinh(scaled[rows] / knee))[1] + slopes
    knee = max(likelihoods, key=likelihoods.__getitem__)
    return _fit(np.arcsinh(scaled / knee) if knee else values)[0]


def _scales(values: Floats) -> Floats:
    """The typical size of each value, as the product of its clone's and its oligo's."""
    seen, sizes = np.isfinite(values), np.abs(np.nan_to_num(values))
    least = np.float32(1e-3 * sizes.mean())
    oligo = sizes.sum(axis=0) / np.maximum(seen.sum(axis=0), 1) + least
    clone = (sizes / oligo).sum(axis=1) / np.maximum(seen.sum(axis=1), 1) + 1e-3
    return np.outer(clone, oligo).astype(np.float32)


def _fit(values: Floats) -> tuple[Floats, float]:
    """Fit value = clone + oligo + the oligo's step if bound + noise, by expectation-maximisation.

    Returns the chances of being bound, and the log likelihood.
    """
    seen = np.isfinite(values)
    values = np.where(seen, values, np.median(values[seen]))
    by_clone, by_oligo = (np.maximum(seen.sum(axis), 1).astype(np.float32) for axis in (1, 0))
    # Most oligos miss most clones, so the lower values show the unbound level.
    oligo = np.quantile(values, 0.4, axis=0)
    clone = np.quantile(values - oligo, 0.4, axis=1, keepdims=True)
    oligo = np.quantile(values - clone, 0.4, axis=0)
    excess = values - clone - oligo
    bound = ((excess > np.quantile(excess, 0.98) / 2) & seen).astype(np.float32)
    floor = np.float32(1e-4 * excess.var() + 1e-12)
    for _ in range(_ROUNDS):
        excess, hits = (values - clone) * seen, bound.sum(axis=0)
        raised = (excess * bound).sum(axis=0)
        oligo = (excess.sum(axis=0) - raised) / np.maximum(by_oligo - hits, 1)
        raised -= hits * oligo
        step = (raised + _POOLING * raised.sum() / (hits.sum() + 1)) / (hits + _POOLING)
        excess = values - oligo
        clone = (((excess - bound * step) * seen).sum(axis=1) / by_clone)[:, None]
        excess = (excess - clone) * seen
        squares = (excess**2 - bound * step * (2 * excess - step)).sum(axis=0)
        variance = (squares + _POOLING * squares.sum() / by_oligo.sum()) / (by_oligo + _POOLING)
        variance = np.maximum(variance, floor)
        share = (hits + 1) / (by_oligo + 2)
        odds = np.log(share / (1 - share)) + step / variance * (excess - step / 2)
        bound = expit(odds) * seen
    unbound = np.log1p(-share) - excess**2 / (2 * variance) - np.log(variance) / 2
    likelihood = (unbound + np.logaddexp(0, odds))[seen].sum(dtype=float)
    return np.where(seen, bound, np.nan), float(likelihood)
