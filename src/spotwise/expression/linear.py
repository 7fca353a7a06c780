"""The weighted linear model of every gene, over any connected design."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from spotwise.model import Booleans, Floats, Integers

MIN_VARIANCE = 0.02**2
"""Replicates never agree better than this, whatever their pixels say."""
MIN_FREEDOM = 1e-6
"""The least freedom of a value that other slides can check."""

_MIN_RESIDUALS = 10
_MEDIAN_CHI_SQUARE = 0.4549
_CELLS_AT_ONCE = 2_000_000

Pairs = Sequence[tuple[int, int]]


@dataclass(frozen=True)
class LinearFit:
    estimates: Floats
    """(genes, samples); NaN where a gene's slides do not link the sample to the reference."""
    residuals: Floats
    """(genes, slides)."""
    freedom: Floats
    """(genes, slides): 1 - leverage. It is 0 where no other slide can check the value."""
    squares: Floats
    """(genes,): the weighted sum of squares that the model leaves."""
    degrees: Floats
    """(genes,): its degrees of freedom."""
    contrast_variance: Floats
    """(genes,): of the contrast's estimate, were the given variances exact."""
    dye: Floats
    """(genes,): the dye bias, red over green."""
    dye_precision: Floats
    """(genes,): what the slides say about it; 0 without a dye swap."""


def fit_design(
    values: Floats,
    variances: Floats,
    pairs: Pairs,
    *,
    dye_variance: float = 0,
    contrast: Floats | None = None,
) -> LinearFit:
    """Fit each gene by weighted least squares.

    Parameters
    ----------
    values
        (genes, slides), with NaN where a value is missing.
    variances
        The variance of each value.
    pairs
        The samples that each slide compares; see `Design.pairs`.
    dye_variance
        A gene's dye bias adds to all its slides alike, and is a random effect of this variance.
        0 leaves it out, and infinity makes it a fixed effect.
    contrast
        Each sample's coefficient in the contrast whose variance is wanted.
    """
    ends = np.array(pairs)
    count, width = len(values), ends.max() + 1
    contrast = np.zeros(width) if contrast is None else contrast
    parts = list(_independent_parts(ends))
    fit = LinearFit(
        np.empty((count, width)),
        np.empty(values.shape),
        np.empty(values.shape),
        *np.empty((5, count)),
    )
    step = max(_CELLS_AT_ONCE // max(len(ends), *(design.size for *_, design in parts)), 1)
    for start in range(0, count, step):
        genes = slice(start, start + step)
        some = _fit_chunk(values[genes], variances[genes], parts, dye_variance, contrast)
        for name, whole in vars(fit).items():
            whole[genes] = getattr(some, name)
    return fit


def extra_variance(residuals: Floats, freedom: Floats, variances: Floats) -> float:
    """The variance component that replicates show beyond their known errors.

    It matches the median of the squared standardised residuals, so outliers do not count.

    Parameters
    ----------
    residuals
        Of a fit to the replicates.
    freedom
        1 - the leverage of each.
    variances
        The known variance of each.
    """
    checked = freedom > MIN_FREEDOM
    if checked.sum() < _MIN_RESIDUALS:
        return MIN_VARIANCE
    excess = residuals[checked] ** 2 / freedom[checked] / _MEDIAN_CHI_SQUARE - variances[checked]
    return max(float(np.median(excess)), MIN_VARIANCE)


def _independent_parts(ends: Integers) -> Iterator[tuple[Integers, Integers, Floats]]:
    """Samples that meet the others only in the reference, their slides and design matrix."""
    links, count = ends[ends.min(axis=1) >= 0], ends.max() + 1
    graph = coo_array((np.ones(len(links)), tuple(links.T)), shape=(count, count))
    _, part = connected_components(graph, directed=False)
    of_slide = np.where(ends[:, 0] == ends[:, 1], -1, part[ends.max(axis=1)])
    for label in np.unique(part):
        samples, slides = np.flatnonzero(part == label), np.flatnonzero(of_slide == label)
        yield samples, slides, (ends[slides, :1] == samples) * 1.0 - (ends[slides, 1:] == samples)


def _fit_chunk(
    values: Floats,
    variances: Floats,
    parts: list[tuple[Integers, Integers, Floats]],
    dye_variance: float,
    contrast: Floats,
) -> LinearFit:
    """Fit each independent part of the design, and then the dye term, which all parts share.

    `aliased` is the part of a constant that the samples explain, and `unaliased` the rest.
    """
    count = len(values)
    estimates, aliased = np.zeros((2, len(contrast), count)).transpose(0, 2, 1)
    weights, residuals, freedom, unaliased = np.zeros((4, *values.T.shape)).transpose(0, 2, 1)
    contrast_variance = np.zeros(count)
    for samples, slides, design in parts:
        y = values[:, slides]
        linked, used = _linked(np.isfinite(y), design)
        w, y = np.where(used, 1 / variances[:, slides], 0), np.where(used, y, 0)
        covariance, leverage = _invert(w, linked, design)
        solved = np.einsum("gij,gj->gi", covariance, (w * y) @ design)
        estimates[:, samples] = np.where(linked, solved, np.nan)
        weights[:, slides] = w
        residuals[:, slides] = used * (y - solved @ design.T)
        freedom[:, slides] = used - leverage
        if contrast[samples].any():
            contrast_variance += covariance @ contrast[samples] @ contrast[samples]
        if dye_variance:
            aliased[:, samples] = np.einsum("gij,gj->gi", covariance, w @ design)
            unaliased[:, slides] = used * (1 - aliased[:, samples] @ design.T)

    squares = np.einsum("gs,gs,gs->g", weights, residuals, residuals)
    degrees = freedom.sum(axis=1)
    dye, precision = np.zeros((2, count))
    if dye_variance:
        weighted = weights * unaliased
        precision = (weighted * unaliased).sum(axis=1)
        precision[precision < 1e-12 * weights.sum(axis=1)] = 0
        total = precision + 1 / dye_variance
        posterior_variance = np.divide(1, total, out=np.zeros(count), where=total > 0)
        evidence = (weighted * residuals).sum(axis=1)
        dye = evidence * posterior_variance
        estimates -= dye[:, None] * aliased
        residuals -= dye[:, None] * unaliased
        freedom -= weighted * unaliased * posterior_variance[:, None]
        squares = np.maximum(squares - dye * evidence, 0)
        contrast_variance += (aliased @ contrast) ** 2 * posterior_variance
        if np.isinf(dye_variance):
            degrees -= precision > 0
    return LinearFit(
        estimates, residuals, freedom, squares, degrees.round(), contrast_variance, dye, precision
    )


def _linked(seen: Booleans, design: Floats) -> tuple[Booleans, Booleans]:
    """For each gene, the samples that its slides link to the reference, and those slides."""
    if design.shape[1] == 1:
        return np.asarray(seen.any(axis=1, keepdims=True)), seen
    touches = np.abs(design)
    linked = (seen & (touches.sum(axis=1) == 1)) @ touches > 0
    while True:
        used = seen & (linked @ touches.T > 0)
        reached = used @ touches > 0
        if np.array_equal(reached, linked):
            return linked, used
        linked = reached


def _invert(weights: Floats, linked: Booleans, design: Floats) -> tuple[Floats, Floats]:
    """Each gene's covariance of the samples, and leverage of the slides."""
    if design.shape[1] == 1:
        variance = 1 / (weights.sum(axis=1, keepdims=True) + ~linked)
        return variance[:, :, None], weights * variance
    information = (design.T * weights[:, None, :]) @ design
    diagonal = np.arange(design.shape[1])
    information[:, diagonal, diagonal] += ~linked
    covariance = np.linalg.inv(information)
    return covariance, weights * ((design @ covariance) * design).sum(axis=2)
