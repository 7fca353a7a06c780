"""Empirical Bayes variances (Smyth 2004, doi:10.2202/1544-6115.1027)."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import digamma, polygamma

from spotwise.model import Floats


def fit_prior(variances: Floats, degrees: Floats) -> tuple[float, float]:
    """The prior's variance and degrees of freedom, from the moments of the log variances.

    Parameters
    ----------
    variances
        Each gene's residual variance.
    degrees
        The degrees of freedom of each.
    """
    # Rounded values can agree exactly, and the log of 0 would swamp all other genes.
    floor = 1e-5 * np.median(variances[variances > 0])
    half = degrees / 2
    logs = np.log(np.maximum(variances, floor)) - digamma(half) + np.log(half)
    if len(logs) < 2:
        return float(variances.mean()), 0.0
    excess = logs.var(ddof=1) - polygamma(1, half).mean()
    if excess <= 0:
        return float(np.average(variances, weights=degrees)), np.inf
    prior_half = _inverse_trigamma(excess)
    return float(np.exp(logs.mean() + digamma(prior_half)) / prior_half), 2 * prior_half


def _inverse_trigamma(value: float) -> float:
    # trigamma(x) lies between 1/x and 1/x + 1/x², which brackets the root.
    return float(brentq(lambda x: polygamma(1, x) - value, 0.5 / value, 2 / value + 2 / value**0.5))
