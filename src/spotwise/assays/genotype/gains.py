"""How much brighter one channel may be than the other, on a panel too small to measure it.

A homozygote whose absent allele lies in a bright channel looks like a heterozygote. So every ratio
of the gains is weighed by how well it explains the intensities, and all likely ones vote on a call.
"""

from itertools import product

import numpy as np
from scipy.special import logsumexp, softmax

from spotwise.model import Floats

_RATIOS = 2.0 ** np.arange(-3, 3.1, 0.5)
_RATIO_SD, _HINT_SD = 1.0, 0.4
"""Of the log of the ratio: around 1 before the data are seen, or around a rough estimate."""
_HINT_VOTE = 0.1
"""A rough estimate keeps this much say, since a high background can mislead the likelihood."""
_ABSENT = (0.02, 0.05, 0.12, 0.25, 0.4)
"""What an absent allele may show on a panel, as a share of two copies."""
_ONE_COPY = 0.53
_SOFT = 0.03
"""Added before logs are taken, since an absent allele may read 0."""
_SITE_SD, _PRESENT_SD, _ABSENT_SDS = 0.4, 0.27, (0.27, 0.55)
"""Of log signals: what a site's two alleles share, and what each has of its own."""
_STRAYS = 1e-3
_SAME_CLUSTER = 0.6
"""How near the logs of A over B lie in samples of one genotype."""
_SAMPLES = 48
_NEGLIGIBLE = 0.005


def likely_ratios(a: Floats, b: Floats, hint: float | None) -> list[tuple[float, float]]:
    """Ratios of A's gain to B's, each with its probability, the likeliest first.

    The intensities are (sites, samples), and `hint` is a rough estimate, if there is one.
    """
    usual, sd = (hint, _HINT_SD) if hint else (1.0, _RATIO_SD)
    samples = np.random.default_rng(0).permutation(a.shape[1])[:_SAMPLES]
    cells = np.array([a, b], float)[..., samples].clip(0)
    seen = cells.sum(axis=0) > 0
    if not seen.any():
        return [(usual, 1.0)]
    evidence = [_evidence(np.where(seen, cells, np.nan), usual * ratio) for ratio in _RATIOS]
    chances = softmax(evidence - (np.log(_RATIOS) / sd) ** 2 / 2)
    if hint:
        chances = (1 - _HINT_VOTE) * chances + _HINT_VOTE * (_RATIOS == 1)
    return [
        (usual * _RATIOS[n], chances[n]) for n in np.argsort(-chances) if chances[n] > _NEGLIGIBLE
    ]


def _evidence(cells: Floats, ratio: float) -> float:
    """The log likelihood, summed over genotypes, allele frequencies and backgrounds."""
    # A cluster's samples share their probes' faults, so together they are one measurement.
    soft = cells + _SOFT * np.nanmean(cells, axis=(1, 2), keepdims=True) + 1e-30
    lean = np.log(soft[0]) - np.log(soft[1])
    alike = (np.abs(lean[:, None] - lean[..., None]) < _SAME_CLUSTER).sum(axis=2)
    signals = cells / np.array([ratio, 1])[:, None, None]
    typical = np.nanmedian(signals.sum(axis=0))
    shares, panels = _populations()
    scores = []
    for *absent, absent_sd in product(_ABSENT, _ABSENT, _ABSENT_SDS):
        unit = typical / (1 + np.mean(absent))
        logs = np.log(signals / unit + _SOFT)
        # As a density of the intensities themselves, so that ratios can be compared.
        fits = (
            np.log(_densities(logs, absent, absent_sd) + _STRAYS)
            - logs.sum(axis=0)
            - np.log(ratio)
            - 2 * np.log(unit)
        )
        fits = np.where(alike > 0, fits / np.maximum(alike, 1), 0)
        top = fits.max(axis=0)
        sites = np.log(np.tensordot(shares, np.exp(fits - top), 1)).sum(axis=2)
        unequal = np.log(absent[0] / absent[1]) ** 2 / 2
        by_panel = np.logaddexp.reduce(sites + np.log(panels)[..., None], axis=1).sum(axis=1)
        scores.append(top.sum() + np.logaddexp.reduce(by_panel) - unequal)
    return float(logsumexp(scores))


def _densities(logs: Floats, absent: list[float], absent_sd: float) -> Floats:
    """(genotype, site, sample), for the two alleles' log signals."""
    one = [low + _ONE_COPY * (1 - low) for low in absent]
    centres = np.log(np.array([[absent[0], 1], one, [1, absent[1]]]) + _SOFT)
    own = [[absent_sd, _PRESENT_SD], [_PRESENT_SD] * 2, [_PRESENT_SD, absent_sd]]
    covariances = np.square(own)[..., None] * np.eye(2) + _SITE_SD**2
    off = logs - centres[..., None, None]
    distances = np.einsum("gisn,gij,gjsn->gsn", off, np.linalg.inv(covariances), off)
    heights = 1 / (2 * np.pi * np.sqrt(np.linalg.det(covariances)))
    return np.asarray(heights[:, None, None] / (1 + distances / 8) ** 5)  # t, 8 degrees of freedom


def _populations() -> tuple[Floats, Floats]:
    """The shares of BB, AB and AA that a site may have, and their chances on each kind of panel.

    On a panel, either allele may be the rarer, or always the same one, or the samples are inbred.
    """
    p = np.array([0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99])
    shares = np.vstack([np.transpose([(1 - p) ** 2, 2 * p * (1 - p), p**2]), [0.495, 0.01, 0.495]])
    rare = 0.3 ** np.arange(len(p))
    panels = np.array(
        [[1] * len(p) + [0.3], [*rare, 0.01], [*rare[::-1], 0.01], [0.02] * len(p) + [1]]
    )
    return shares, panels / panels.sum(axis=1, keepdims=True)
