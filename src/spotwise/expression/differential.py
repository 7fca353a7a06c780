"""Differential expression, by the moderated t test."""

import logging
from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import stdtr

from spotwise.errors import SpotwiseError
from spotwise.expression.contrast import describe_contrast, parse_contrast
from spotwise.expression.design import Design, group_design
from spotwise.expression.experiment import Experiment
from spotwise.expression.linear import LinearFit, fit_design
from spotwise.expression.moderated import fit_prior
from spotwise.fdr import q_values
from spotwise.model import Booleans, Floats

log = logging.getLogger(__name__)


def call_changes(experiment: Experiment, contrast: str) -> pl.DataFrame:
    """Test each gene for a contrast.

    The result has `gene log2_fold_change t p_value q_value se df`, the rows' other labels and
    `comparison`. The smallest P value comes first, and rows that could not be tested last.

    Parameters
    ----------
    experiment
        From `model_slides`.
    contrast
        Such as `A - B` or `(A + B)/2 - C`. A single sample is compared with the reference.
    """
    coefficients, comparison = _coefficients(contrast, experiment.design)
    rows = experiment.rows
    # Spikes and the like neither shape the genes' prior nor loosen their threshold.
    counted = np.full(len(rows), True) if "block" in rows else (rows["kind"] == "gene").to_numpy()
    return _tested(rows, experiment.fit(coefficients), coefficients, counted, comparison)


def call_matrix_changes(
    matrix: pl.DataFrame, groups: Sequence[str], contrast: str, reference: str | None = None
) -> pl.DataFrame:
    """As `call_changes`, for a finished matrix.

    Parameters
    ----------
    matrix
        `gene`, then a column of log2 values for each sample.
    groups
        The group of each column, in order. `""` leaves a column out.
    contrast
        Such as `A - B` or `(A + B)/2 - C`. A single sample is compared with the reference.
    reference
        The group that a contrast with one side is compared with.
    """
    if len(groups) != matrix.width - 1:
        raise SpotwiseError(
            f"the matrix has {matrix.width - 1} columns of values, but {len(groups)} groups are "
            "named; name one for each column, in order, or an empty one to leave it out"
        )
    design = group_design([group for group in groups if group], reference)
    coefficients, comparison = _coefficients(contrast, design)
    values = matrix[:, [n for n, group in enumerate(groups, 1) if group]].to_numpy().astype(float)
    fit = fit_design(
        values, np.broadcast_to(1.0, values.shape), design.pairs, contrast=coefficients
    )
    counted = np.full(len(matrix), True)
    return _tested(matrix.select("gene"), fit, coefficients, counted, comparison)


def _coefficients(contrast: str, design: Design) -> tuple[Floats, str]:
    terms = parse_contrast(contrast, design.names)
    if sum(terms.values()) > 0.5:
        if design.reference is not None:
            terms[design.reference] = terms.get(design.reference, 0) - 1
        elif design.baseline is None:
            raise SpotwiseError(
                f"the contrast `{contrast}` has one side, and there is no reference; write `A - B`"
            )
    if not (terms := {name: value for name, value in terms.items() if value}):
        raise SpotwiseError(f"`{contrast}` is the reference; name a sample to compare with it")
    coefficients = np.array([terms.get(name, 0.0) for name in design.samples])
    return coefficients, describe_contrast(terms, design.baseline or "")


def _tested(
    rows: pl.DataFrame, fit: LinearFit, coefficients: Floats, counted: Booleans, comparison: str
) -> pl.DataFrame:
    involved = coefficients != 0
    change = fit.estimates[:, involved] @ coefficients[involved]
    replicated = counted & (fit.degrees > 0)
    if not replicated.any():
        raise SpotwiseError(
            f"too few replicates to test {comparison}: no slide or column is left over to measure "
            "the noise. At least one sample needs a second slide; spots on one slide do not count"
        )
    if not (fit.squares[replicated] > 1e-20).any():
        raise SpotwiseError("the replicates are identical; is one file or column given twice?")
    if not np.isfinite(change).any():
        raise SpotwiseError(f"no gene is measured in all the samples of {comparison}")

    degrees = fit.degrees[replicated]
    prior, prior_degrees = fit_prior(fit.squares[replicated] / degrees, degrees)
    total = np.where(fit.degrees + prior_degrees > 0, fit.degrees + prior_degrees, np.nan)
    variance = prior + (fit.squares - fit.degrees * prior) / total
    total = np.minimum(total, degrees.sum())
    error = np.sqrt(variance * np.where(np.isfinite(change), fit.contrast_variance, np.nan))
    p = 2 * stdtr(total, -np.abs(change / error))
    q = q_values(p)
    q[counted] = q_values(p[counted])
    log.info(
        "log2 of %s: %d of %d tested differ at 5%% FDR.",
        *(comparison, (q < 0.05).sum(), np.isfinite(p).sum()),
    )
    numbers = {"log2_fold_change": change, "t": change / error, "p_value": p, "q_value": q}
    return (
        pl.DataFrame({"gene": rows["gene"], **numbers, "se": error, "df": total})
        .with_columns(*rows.drop("gene"), comparison=pl.lit(comparison))
        .fill_nan(None)
        .sort("p_value", nulls_last=True, maintain_order=True)
    )
