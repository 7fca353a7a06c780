"""Check an experiment's slides against each other, and settle what each value counts for."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from spotwise.errors import SpotwiseError
from spotwise.expression.design import Design, one_channel_design, two_channel_design
from spotwise.expression.gather import Measured, gather_slides
from spotwise.expression.linear import (
    CHECKED,
    MIN_VARIANCE,
    Fit,
    Pairs,
    extra_variance,
    fit_design,
)
from spotwise.expression.outliers import judge_slides
from spotwise.expression.swaps import refuse_swaps
from spotwise.model import Floats, Slide
from spotwise.settings.expression import BetweenSettings
from spotwise.settings.model import CombineSettings

log = logging.getLogger(__name__)

_SURVEYED_GENES = 4000
"""Enough to estimate what all genes share."""


@dataclass(frozen=True)
class Experiment:
    rows: pl.DataFrame
    """See `Measured.rows`."""
    values: Floats
    variances: Floats
    """(rows, slides): all that is known of a value's noise, but for its gene's own scale."""
    design: Design
    dye_variance: float
    slides: pl.DataFrame
    """`slide cy3 cy5 genes correlation spread outlier weight`."""

    def fit(self, contrast: Floats | None = None) -> Fit:
        return fit_design(
            self.values,
            self.variances,
            self.design.pairs,
            dye_variance=self.dye_variance,
            contrast=contrast,
        )


def model_slides(
    slides: Sequence[Slide],
    tables: Iterable[pl.DataFrame],
    reference: str | None = None,
    between: BetweenSettings | None = None,
    settings: CombineSettings | None = None,
    *,
    by_spot: bool = False,
) -> Experiment:
    """From each slide's normalised table. They are taken one at a time, and not kept."""
    between, settings = between or BetweenSettings(), settings or CombineSettings()
    # With no name held here, the gathered values are freed as soon as the model is done with them.
    return model_experiment(
        slides,
        gather_slides(slides, tables, between, by_spot=by_spot, use_errors=settings.use_errors),
        reference,
        settings,
    )


def model_experiment(
    slides: Sequence[Slide], measured: Measured, reference: str | None, settings: CombineSettings
) -> Experiment:
    """Raises if a slide looks dye-swapped."""
    design = (one_channel_design if measured.one_channel else two_channel_design)(slides, reference)
    log.info("%s", design.note)
    genes = np.flatnonzero(measured.is_gene & np.isfinite(measured.values).any(axis=1))
    if len(genes) > _SURVEYED_GENES:
        genes = np.sort(np.random.default_rng(0).choice(genes, _SURVEYED_GENES, replace=False))
    values, own, weights = (
        array[genes] for array in (measured.values, measured.variances, measured.weights)
    )
    if settings.check_swaps and not measured.one_channel:
        refuse_swaps(slides, measured, design.pairs)

    has_dye = settings.dye_bias != "none" and not measured.one_channel
    between, dye_variance = _shared_variances(values, own, weights, design.pairs, has_dye)
    if has_dye and settings.dye_bias == "fit":
        if not fit_design(values, own, design.pairs, dye_variance=np.inf).dye_precision.any():
            raise SpotwiseError(
                "no dye swap or loop tells dye bias from the samples; set `dye_bias` to `auto`"
            )
        dye_variance = np.inf
        log.info("Each gene's dye bias is fitted.")
    elif dye_variance:
        log.info("Genes' own dye bias, of SD %.2f in log2, is allowed for.", dye_variance**0.5)

    agreement = judge_slides(values, (own + between) / weights, design.pairs, dye_variance)
    demoted = agreement.outlier & (settings.outliers == "downweight")
    slide_weights = np.where(demoted, agreement.spread**-2, 1)
    for n in np.flatnonzero(agreement.outlier).tolist():
        log.warning(
            "Slide %s is an outlier: it strays from its replicates %.1f times as far as the "
            "median slide, and counts for %.2f of a slide. Check its scan and its samples.",
            *(slides[n].name, agreement.spread[n], slide_weights[n]),
        )
    variances = measured.variances + between
    variances /= measured.weights
    variances /= slide_weights
    table = pl.DataFrame(
        {
            "slide": [slide.name for slide in slides],
            "cy3": [slide.cy3 or "" for slide in slides],
            "cy5": [slide.cy5 or "" for slide in slides],
            "genes": np.isfinite(measured.values)[measured.is_gene].sum(axis=0),
            **vars(agreement),
            "weight": slide_weights,
        }
    ).fill_nan(None)
    return Experiment(measured.rows, measured.values, variances, design, dye_variance, table)


def _shared_variances(
    values: Floats, own: Floats, weights: Floats, pairs: Pairs, has_dye: bool
) -> tuple[float, float]:
    """The variance between replicate slides, and that of the genes' dye bias."""
    between, dye_variance = 0.0, np.inf if has_dye else 0.0
    fit = fit_design(values, own / weights, pairs, dye_variance=dye_variance)
    if not (fit.degrees > 0).any():
        # With nothing left over, dye bias cannot be told from noise, and counts as noise.
        dye_variance = 0.0
        fit = fit_design(values, own / weights, pairs)
    if not (fit.freedom > CHECKED).any():
        return 0.0, 0.0
    # The weights depend on the variance between slides, and its estimate on the weights.
    for _ in range(2):
        between = extra_variance(fit.residuals * np.sqrt(weights), fit.freedom, own)
        fit = fit_design(values, (own + between) / weights, pairs, dye_variance=dye_variance)
    log.info("Replicate slides vary by %.2f (SD of log2) beyond their errors.", between**0.5)
    swapped = fit.dye_precision > 0
    bias = extra_variance(fit.dye[swapped], swapped[swapped] * 1.0, 1 / fit.dye_precision[swapped])
    return between, bias if bias > MIN_VARIANCE else 0.0
