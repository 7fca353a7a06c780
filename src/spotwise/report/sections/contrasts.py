"""A contrast as the page and the figures show it."""

from typing import Any

import numpy as np
import polars as pl

from spotwise.report.results import ContrastResults
from spotwise.report.sections.genes import GeneIndex
from spotwise.report.sections.terms import shown_terms
from spotwise.report.web.packing import Numbers, pack
from spotwise.settings.report import ReportSettings


def tested_genes(
    contrast: ContrastResults, matrix: pl.DataFrame | None, fdr: float
) -> pl.DataFrame:
    """The genes that have a test, smallest P first, with `called`, `evidence` and `level`.

    `evidence` is -log10 P, and `level` is the mean log2 intensity.

    Parameters
    ----------
    contrast
        The contrast's table.
    matrix
        Its rows' means serve as `level` if the contrast has no intensities.
    fdr
        The largest q-value at which a gene is called.
    """
    genes = contrast.genes.drop_nulls(["log2_fold_change", "t", "p_value", "q_value"])
    level = pl.col("A")
    if matrix is not None and not has_intensities(contrast):
        means = matrix.select("gene", mean=pl.mean_horizontal(pl.exclude("gene")))
        means = means.unique("gene", keep="first", maintain_order=True)
        genes, level = genes.join(means, "gene", "left", maintain_order="left"), pl.col("mean")
    # Tested by spot, a control keeps the id that it shares with others.
    control = (pl.col("kind") == "control") & (pl.col("name").n_unique().over("gene", "kind") > 1)
    return genes.sort("p_value", maintain_order=True).with_columns(
        gene=pl.when(control).then(pl.coalesce("name", "gene")).otherwise("gene"),
        called=pl.col("q_value") <= fdr,
        evidence=_minus_log("p_value"),
        level=level,
    )


def has_intensities(contrast: ContrastResults) -> bool:
    return bool(contrast.genes["A"].is_not_null().any())


def describe_contrast(
    contrast: ContrastResults, tested: pl.DataFrame, settings: ReportSettings
) -> dict[str, Any]:
    changes = tested.filter("called")["log2_fold_change"]
    return {
        "name": contrast.name,
        "comparison": contrast.genes["comparison"][0],
        "level": "A, mean log2 intensity" if has_intensities(contrast) else "Mean log2 value",
        "tested": len(tested),
        "up": (changes > 0).sum(),
        "down": (changes < 0).sum(),
        "top": tested.head(settings.top_genes).to_dicts(),
        "go": {way: shown_terms(contrast.enrichment, way, settings) for way in ("up", "down")},
    }


def pack_contrast(tested: pl.DataFrame, genes: GeneIndex) -> bytes:
    return pack(
        gene=Numbers(genes.index(tested["gene"], tested["name"])),
        control=Numbers(tested["kind"].eq_missing("control")),
        change=_plotted(tested["log2_fold_change"]),
        t=Numbers(tested["t"], 0.1),
        level=_plotted(tested["level"]),
        p=Numbers(tested["evidence"], 1e-5, smooth=True),
        q=Numbers(tested.select(_minus_log("q_value")), 1e-5, smooth=True),
        called=Numbers(tested["called"]),
    )


def _plotted(values: pl.Series) -> Numbers:
    """To two decimals, or to more where those would show as stripes."""
    span = values.to_frame("x").select(pl.max("x") - pl.min("x")).item()
    return Numbers(values, 0.01 if not span or span > 3 else 1e-5)


def _minus_log(name: str) -> pl.Expr:
    return -pl.col(name).clip(np.finfo(float).tiny).log10()
