"""Merge replicate slides and dye swaps into one value a gene and sample."""

import logging

import polars as pl

from spotwise.errors import SpotwiseError
from spotwise.expression.experiment import Experiment

log = logging.getLogger(__name__)


def combine_slides(experiment: Experiment) -> pl.DataFrame:
    """`gene`, then log2 of each sample over the reference; null where nothing measured it.

    Parameters
    ----------
    experiment
        From `model_slides`.
    """
    design, rows = experiment.design, experiment.rows
    columns = dict(zip(design.samples, experiment.fit().estimates.T, strict=True))
    if design.reference is not None and design.reference in columns:
        base = columns.pop(design.reference)
        columns = {name: column - base for name, column in columns.items()}
    if "gene" in columns:
        raise SpotwiseError("a sample is called `gene`, as the column of ids is; rename it")
    matrix = pl.DataFrame({"gene": rows["gene"], **columns}).filter(rows["kind"] == "gene")
    message = "Combined %d slide(s): %d genes by %d sample(s)."
    log.info(message, len(design.pairs), len(matrix), len(columns))
    return matrix.fill_nan(None)
