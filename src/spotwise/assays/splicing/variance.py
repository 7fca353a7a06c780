"""Moderated variances: each probe's, drawn towards that of the probes of its brightness."""

from dataclasses import dataclass

import numpy as np

from spotwise.errors import SpotwiseError
from spotwise.expression.moderated import fit_prior
from spotwise.model import Floats, Integers

_PROBES_A_BIN = 150
_MAX_BINS = 30


@dataclass(frozen=True)
class ProbeVariances:
    levels: Floats
    typical: Floats
    """The variance at each of `levels`."""
    factors: Floats
    """Each probe's variance over the typical one."""
    degrees: Floats

    def trend(self, levels: Floats) -> Floats:
        return np.asarray(np.interp(levels, self.levels, self.typical))

    def variances(self, levels: Floats) -> Floats:
        """At (probes, any number of) levels."""
        return self.trend(levels) * self.factors[:, None]


def fit_variances(residuals: Floats, levels: Floats, degrees: Integers) -> ProbeVariances:
    """From (probes, samples) residuals, with NaN for gaps."""
    squares = np.nansum(residuals**2, axis=1)
    used = np.flatnonzero((degrees > 0) & (squares > 1e-20))
    if len(used) < 2:
        raise SpotwiseError(
            "the noise cannot be measured: `case` or `control` needs two columns that differ"
        )
    variances = squares / np.maximum(degrees, 1)
    count = np.clip(len(used) // _PROBES_A_BIN, 1, _MAX_BINS)
    bins = np.array_split(used[np.argsort(levels[used])], count)
    knots = np.array([np.median(levels[probes]) for probes in bins])
    typical = np.array([fit_prior(variances[probes], degrees[probes] * 1.0)[0] for probes in bins])
    ratios = variances / np.interp(levels, knots, typical)
    factors, total = moderate(ratios, degrees * 1.0, used)
    return ProbeVariances(knots, typical, factors, total)


def moderate(variances: Floats, degrees: Floats, used: Integers) -> tuple[Floats, Floats]:
    """Posterior variances and their degrees of freedom, with a prior from those that are `used`."""
    prior, prior_degrees = fit_prior(variances[used], degrees[used])
    total = degrees + min(prior_degrees, degrees[used].sum())
    return prior + degrees * (variances - prior) / np.maximum(total, 1), total


def group_means(values: Floats, groups: Integers, weights: Floats) -> Floats:
    """For each value, the weighted mean of its group; 0 if that has no weight."""
    totals = np.bincount(groups, weights)
    return (np.bincount(groups, weights * values) / np.where(totals > 0, totals, 1))[groups]
