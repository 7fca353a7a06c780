"""Genotype calling: the two alleles' intensities to calls, with their confidence."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from spotwise.assays.genotype.mixture import CENTRE, SHARE, SPREAD, WIDTH, genotype_odds
from spotwise.assays.genotype.normalisation import (
    Levels,
    allele_steps,
    balance,
    find_levels,
    look_logged,
    quantile_of,
)
from spotwise.assays.genotype.settings import GenotypeSettings
from spotwise.errors import SpotwiseError
from spotwise.model import Array, Booleans, Floats, Integers
from spotwise.threads import chunks, in_threads

log = logging.getLogger(__name__)

NO_CALL = -1

_TRAINING_SITES = 4000
_CHUNK_CELLS = 250_000
_VAGUE = np.array([[-1, 0, 1], [0.1, 0.15, 0.1], [0.08] * 3, [1 / 3] * 3])
"""The prior that a few sites are given, and that many overrule."""
_FEW = 10
_SURE = 0.95
"""The confidence by which samples are judged, whatever the user asks of a call."""
_FAINT = 0.07
"""Of the strength of a typical site."""
_ABSENT = 0.15
"""Of the strength of the site's brighter samples, as for Y in a female or for a deletion."""
_MISLABELLED = 0.01
"""The chance of AB where there should be one copy. It gives a no-call, not the nearer allele."""


@dataclass(frozen=True)
class Model:
    """What all sites share. Arrays but the prior have a value a sample."""

    logged: bool
    levels: Levels
    bend: float
    """How far the contrast is stretched at its ends, to make the three clusters about as wide."""
    prior: Floats
    tilt: Floats
    """How far the sample's heterozygotes lie from the others'."""
    noise: Floats
    """The width of the sample's clusters, relative to the others'."""
    failed: Booleans

    def measure(self, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        """The contrast, near -1 for BB and 1 for AA, and the two alleles' signals."""
        signals = self.levels.signals(*_linear(a, b, self.logged))
        contrast = np.sinh(self.bend * balance(signals)) / np.sinh(self.bend)
        return contrast - self.tilt * np.maximum(1 - contrast**2, 0), signals


@dataclass(frozen=True)
class Genotypes:
    calls: Integers
    """(sites, samples): the count of A alleles, or `NO_CALL`."""
    confidence: Floats
    """The probability of the likeliest genotype; 0 where there is nothing to call."""
    ploidy: Integers
    model: Model


def call_genotypes(
    a: Floats,
    b: Floats,
    settings: GenotypeSettings,
    ploidy: Integers | None = None,
    chromosomes: Array | None = None,
) -> Genotypes:
    """Call (sites, samples) intensities on any scale. NaN is missing.

    Where `ploidy` is 1 the call is 0 or 2, as if homozygous, and where it is 0 there is none.
    Given each site's chromosome, with `X` and `Y` so named, a sample that shows no Y gets 0 there.
    """
    copies = np.broadcast_to(2 - settings.haploid if ploidy is None else ploidy, a.shape)
    # Drawn at random, since files are sorted by chromosome and some are only partly filled.
    usable = np.flatnonzero((np.isfinite(a) & np.isfinite(b)).any(axis=1))
    if not usable.size:
        raise SpotwiseError("no site has an intensity for both alleles")
    some = np.sort(np.random.default_rng(0).permutation(usable)[:_TRAINING_SITES])
    models, chances = _models(a[some], b[some], copies[some], settings)
    if chromosomes is not None and (on_y := chromosomes == "Y").any():
        copies = copies.copy()
        copies[on_y] *= _has_y(a, b, copies, chromosomes, models[0])
    calls, confidence = np.empty(a.shape, np.int8), np.empty(a.shape, np.float32)

    def call(rows: slice) -> None:
        votes = [_likeliest(*one.measure(a[rows], b[rows]), copies[rows], one) for one in models]
        best = votes[0][0]
        confidence[rows] = np.average([sure * (own == best) for own, sure in votes], 0, chances)
        calls[rows] = np.where(confidence[rows] >= settings.min_confidence, best, NO_CALL)

    in_threads(call, chunks(len(a), _CHUNK_CELLS // a.shape[1] + 1))
    return Genotypes(calls, confidence, copies, models[0])


def _has_y(a: Floats, b: Floats, ploidy: Integers, chromosomes: Array, model: Model) -> Booleans:
    """Many probes of Y also bind X, so a female is told by the whole chromosome."""
    on_x, on_y = (np.flatnonzero(chromosomes == name)[:_TRAINING_SITES] for name in "XY")
    strength = quantile_of(model.measure(a[on_y], b[on_y])[1].sum(axis=0), 0.5, axis=0)
    calls, confidence = _likeliest(*model.measure(a[on_x], b[on_x]), ploidy[on_x], model)
    mixed = ((calls == 1) & (confidence > _SURE)).sum(axis=0)
    # A male has a few AB on X too, by error and where X pairs with Y.
    return np.asarray((strength > _ABSENT) & (mixed <= 2 + 0.08 * len(on_x)))


def _linear(a: Floats, b: Floats, logged: bool) -> tuple[Floats, Floats]:
    return (np.exp2(a), np.exp2(b)) if logged else (a, b)


def _models(
    a: Floats, b: Floats, ploidy: Integers, settings: GenotypeSettings
) -> tuple[list[Model], list[float]]:
    """A model for each set of levels that the intensities allow, and their probabilities."""
    if np.array_equal(a, b, equal_nan=True):
        raise SpotwiseError("the two alleles have the same intensities; give a table for each")
    logged = settings.scale == "log2" or (settings.scale == "auto" and look_logged(a, b))
    if logged and max(np.nanmax(a), np.nanmax(b)) > 64:
        raise SpotwiseError("the intensities are too large to be logs; set `scale` to linear")
    if logged:
        log.info("The intensities are taken to be log2; set `scale` if they are not")
    _refuse_unlike(a, b)
    levels, chances = zip(*find_levels(*_linear(a, b, logged)), strict=True)
    models = [_train(a, b, ploidy, logged, one) for one in levels]
    if all(model.failed.all() for model in models):
        raise SpotwiseError(
            "no sample shows distinct genotypes; check that the values are the intensities of "
            "two alleles, and `scale`"
        )
    return models, list(chances)


def _train(a: Floats, b: Floats, ploidy: Integers, logged: bool, levels: Levels) -> Model:
    ones = np.ones(a.shape[1])
    model = Model(logged, levels, 1.0, _VAGUE, tilt=0 * ones, noise=ones, failed=ones == 0)
    contrast, signals = model.measure(a, b)
    best = np.where(signals.sum(axis=0) > 2 * _FAINT, np.digitize(contrast, [-0.55, 0.55]), NO_CALL)
    widths = _learn(contrast, best, model).prior[WIDTH]
    slope = np.cosh(model.bend) * widths[1] / widths[::2].mean()
    model = replace(model, bend=float(np.arccosh(np.clip(slope, 1.01, 2.5))))
    contrast, signals = model.measure(a, b)
    for step in range(3):
        model = _learn(contrast, best, model)
        contrast, signals = model.measure(a, b)
        best, confidence = _likeliest(contrast, signals, ploidy, model)
        if step:
            tried = np.isfinite(contrast) & (ploidy > 0)
            model = replace(model, failed=model.failed | _failures(best, confidence, tried, model))
        best = np.where((confidence > 0.5) & ~model.failed, best, NO_CALL)
    return replace(model, failed=model.failed | (best == NO_CALL).all())


def _refuse_unlike(a: Floats, b: Floats) -> None:
    """Two tables of different kinds still form clusters, with the wrong names."""
    low, middle, high = np.nanquantile([a, b], [0.01, 0.5, 0.99], axis=(1, 2))
    for one, other in ((0, 1), (1, 0)):
        if 1 < high[one] / 3 < low[one] and high[one] < 17 and high[other] > 200:
            raise SpotwiseError(
                f"allele {'AB'[one]} seems to be in logs and {'AB'[other]} not; give both alike"
            )
        if low[one] < 0 or not 0.9 < high[one] <= 1:
            continue
        steps = allele_steps(a, b)
        if steps[one] > 0.2 and abs(steps[other]) < 0.25 * middle[other]:
            raise SpotwiseError(
                f"the table of allele {'AB'[other]} does not follow the genotypes, and the other "
                "runs from 0 to 1, as R and theta do; give the alleles' own intensities, X and Y"
            )


def _likeliest(
    contrast: Floats, signals: Floats, ploidy: Integers, model: Model
) -> tuple[Integers, Floats]:
    """The best genotype and its probability, or `NO_CALL` and 0 where there is no signal."""
    strength = np.where(model.failed | (ploidy == 0), np.nan, signals.sum(axis=0))
    bright = quantile_of(strength, 0.9, axis=1)[:, None]
    # Homozygotes are as wide as the background is noisy; a signal must stand clear of that.
    floor = max(_FAINT, 1.5 * model.prior[WIDTH, ::2].min())
    present = (strength > np.maximum(floor, _ABSENT * bright)) & (bright > 1.5 * floor)
    strength = np.where(present, strength, np.nan)
    dimness = quantile_of(strength, 0.5, axis=1)[:, None] / strength
    noise = model.noise**2 * (0.7 + 0.3 * dimness**2)
    odds = np.zeros((len(contrast), 3, contrast.shape[1]))
    cells = np.where(present, contrast, np.nan), 1 / noise, np.where(ploidy == 2, 1, _MISLABELLED)
    genotype_odds(np.array([*cells, *signals], float, order="C"), model.prior, odds)
    best = np.where(present, odds.argmax(axis=1), NO_CALL)
    # A site where all are AB binds two places in the genome, unless this is a cross.
    paralogous = (best == 1).sum(axis=1) > np.maximum(0.85 * present.sum(axis=1), 15)
    paralogous &= model.prior[SHARE, 1] < 0.4
    doubted = ((best == 1) & (ploidy < 2)) | paralogous[:, None]
    return best, np.where(doubted, 0, odds.max(axis=1))


def _learn(contrast: Floats, calls: Integers, model: Model) -> Model:
    """The prior, and each sample's tilt and noise, from provisional calls."""
    prior, residuals = _VAGUE.copy(), np.full(contrast.shape, np.nan)
    for k in range(3):
        cells = np.where(calls == k, contrast, np.nan)
        sizes = (calls == k).sum(axis=1, keepdims=True)
        centres = np.nansum(cells, axis=1, keepdims=True) / np.maximum(sizes, 1)
        seen = centres[sizes > 0]
        # Where a genotype is absent, all that stands for it is the strays of another.
        prior[CENTRE, k] = np.clip(_blend(seen, k - 1), k - 1.2, k - 0.8)
        spread = _blend(1.5 * np.abs(seen - prior[CENTRE, k]), prior[SPREAD, k])
        # Medians keep a bad sample from moving the others of its cluster.
        centres = np.where(sizes > 4, quantile_of(cells, 0.5, axis=1)[:, None], centres)
        within = (cells - centres) * np.sqrt(sizes / np.where(sizes > 1, sizes - 1, np.nan))
        width = _blend(1.5 * np.abs(within[np.isfinite(within)]), spread)
        prior[SPREAD, k], prior[WIDTH, k] = np.clip(spread, 0.04, 0.3), max(width, 0.025)
        prior[SHARE, k] = 0.9 * sizes.sum() / max((calls != NO_CALL).sum(), 1) + 0.1 / 3
        residuals = np.where(calls == k, within / prior[WIDTH, k], residuals)

    def by_sample(cells: Floats, usual: float) -> Floats:
        return np.array([_blend(own[np.isfinite(own)], usual) for own in cells.T])

    tilt = by_sample(np.where(calls == 1, residuals, np.nan), 0) * prior[WIDTH, 1]
    noise = np.maximum(by_sample(1.5 * np.abs(residuals), 1), 0.8)
    return replace(model, prior=prior, tilt=model.tilt + tilt, noise=noise)


def _failures(calls: Integers, confidence: Floats, tried: Booleans, model: Model) -> Booleans:
    """Samples that are blank, mixed or so noisy that even their confident calls are suspect."""
    present, mixed = calls != NO_CALL, calls == 1
    expected = tried & (present.sum(axis=1) > tried.sum(axis=1) / 2)[:, None]
    dark = (expected & ~present).sum(axis=0) / (expected.sum(axis=0) + _FEW)
    # A dead channel darkens its own homozygotes, and makes the rest look like the other's.
    rarer = np.minimum((calls == 0).sum(axis=0), (calls == 2).sum(axis=0))
    variety = (rarer + mixed.sum(axis=0)) / (present.sum(axis=0) + 1)
    dead = (dark > 0.1) & (variety < 0.03) & (np.median(variety) > 0.15)
    # Two doubts are forgiven, or bad luck would fail samples of a small panel.
    doubts = ((present & (confidence < _SURE)).sum(axis=0) - 2).clip(0) / (present.sum(axis=0) + 1)
    noisy = doubts > np.clip(2 * np.median(doubts), 0.15, 0.25)
    # Two people's DNA is sharp where they agree, and between the clusters where they do not.
    noisy |= (doubts > 2 * np.median(doubts) + 0.05) & (model.noise < 2.5)
    # Background alone is alike in both channels, so it reads as AB even where no other sample does.
    pure = np.maximum((calls == 0).sum(axis=1), (calls == 2).sum(axis=1))
    fixed = (pure >= 4) & (pure >= 0.75 * present.sum(axis=1))
    flat = mixed[fixed].sum(axis=0) > 0.7 * fixed.sum() + 3
    all_flat = mixed.sum() > 0.85 * (present.sum() + 5 * _FEW) and len(calls) >= _FEW
    return np.asarray(~present.any(axis=0) | (dark > 0.5) | dead | noisy | flat | all_flat)


def _blend(values: Array, usual: float) -> float:
    """The median of the values, drawn towards what is `usual` if they are few."""
    if not values.size:
        return usual
    return float((values.size * np.median(values) + _FEW * usual) / (values.size + _FEW))
