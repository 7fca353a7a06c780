"""Simulated samples of known classes."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from spotwise.assays.simulations import Files


def classed_samples(
    sizes: Sequence[int], *, genes: int = 600, markers: int = 15, effect: float = 1.0, seed: int = 0
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A log2 matrix, and each sample's `id` and `label`.

    Each class raises its own `markers`, the first genes, by `effect`. All genes also follow a few
    factors that have nothing to do with the classes, and 2% of the values are missing.
    """
    rng = np.random.default_rng(seed)
    classes = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    values = rng.normal(0, rng.uniform(0.3, 0.8, (genes, 1)), (genes, len(classes)))
    values += rng.normal(0, 0.2, (genes, 4)) @ rng.normal(size=(4, len(classes)))
    values += effect * (np.arange(genes)[:, None] // markers == classes)
    values[rng.random(values.shape) < 0.02] = np.nan
    samples = [f"sample{n + 1}" for n in range(len(classes))]
    matrix = pl.DataFrame(values.round(3), samples, orient="row").fill_nan(None)
    matrix.insert_column(0, pl.Series("gene", [f"gene{n + 1}" for n in range(genes)]))
    return matrix, pl.DataFrame({"id": samples, "label": [f"type{k + 1}" for k in classes]})


def simulate_project(seed: int) -> Files:
    """60 samples of three classes, of which the last 15 have no label."""
    matrix, truth = classed_samples((26, 20, 14), seed=seed)
    truth = truth.rename({"id": "sample", "label": "class"})
    return {
        "config/config.yaml": (
            "note: Simulated data.\nmatrix: expression.tsv\nclassify:\n  labels: labels.tsv\n"
        ),
        "expression.tsv": matrix,
        "labels.tsv": truth[:-15],
        "truth/classes.tsv": truth,
    }
