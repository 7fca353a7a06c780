"""Hits beside their negative controls, or each antibody's response curve."""

from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from spotwise.assays.results import read_result
from spotwise.report.sections.assay import Listing, Plot, Section

_HIT, _NEGATIVE, _GREY = "#D55E00", "#0072B2", "#999999"
_ARRAY = ("slide", "array", "channel")
_WORDS = (*_ARRAY, "protein", "name", "kind", "hit", "flags", "antibody", "sample")
_ARRAYS, _CURVES, _ROWS, _POINTS = 30, 24, 300, 2000


def section(folder: Path) -> Section:
    summary = _read(folder / "summary.tsv")
    if "hits" in summary:
        return _hits(summary, _read(folder / "hits.tsv").with_columns(pl.col("hit") == "true"))
    return _lysates(summary, _read(folder / "levels.tsv"), _read(folder / "curves.tsv"))


def _read(path: Path) -> pl.DataFrame:
    return read_result(path, [("slide", "antibody")], _WORDS)


def _hits(arrays: pl.DataFrame, rows: pl.DataFrame) -> Section:
    proteins = rows.filter(kind="protein")
    hits = proteins.filter("hit").sort("z", descending=True)
    crowded = (2 * arrays["hits"] > arrays["proteins"]).sum()
    caption = "Each protein's median signal, an array to a row"
    caption += f" (the first {_ARRAYS})." if len(arrays) > _ARRAYS else "."
    return Section(
        "Protein arrays",
        f"{hits['protein'].n_unique():,} of {proteins['protein'].n_unique():,} proteins are hits "
        f"on at least one of {arrays.n_unique(_ARRAY[:2]):,} arrays.",
        "Each protein's lower median over its replicate spots was compared with its array's "
        "negative controls by a one-sided t test on a log scale, with Benjamini and Hochberg's "
        "false discovery rate. Arrays were not normalised to each other.",
        attention=[
            f"On {crowded} of {len(arrays)} arrays most proteins are hits. If any printed protein "
            "would bind this much, set `protein.negative` to proteins that nothing should bind."
        ]
        * bool(crowded),
        plots=[Plot("protein_hits", caption, _strips(rows))],
        listings=[
            Listing("Arrays", arrays.head(_ROWS)),
            Listing("The strongest hits", hits.drop("kind", "hit", "p_value").head(_ROWS)),
        ],
    )


def _strips(rows: pl.DataFrame) -> Figure:
    arrays = rows.drop_nulls("signal").partition_by(_ARRAY)[:_ARRAYS]
    figure = Figure(figsize=(8, 1.6 + 0.35 * len(arrays)), layout="constrained")
    axes, rng = figure.subplots(), np.random.default_rng(0)
    kinds = {
        "no hit": (_GREY, "o", (pl.col("kind") == "protein") & ~pl.col("hit")),
        "hit": (_HIT, "o", pl.col("hit")),
        "negative control": (_NEGATIVE, "D", pl.col("kind") == "negative"),
    }
    for n, array in enumerate(arrays):
        for label, (colour, marker, chosen) in kinds.items():
            x = array.filter(chosen)["signal"].sort(descending=True)
            x = x.gather_every(len(x) // _POINTS + 1)
            y, name = n + rng.uniform(-0.3, 0.3, len(x)), None if n else label
            axes.scatter(x, y, 9, colour, marker=marker, linewidths=0, label=name, rasterized=True)
    varying = [key for key in _ARRAY if key == "slide" or rows[key].n_unique() > 1]
    labels = [", ".join(word[:24] for word in array[varying].row(0)) for array in arrays]
    axes.set_yticks(range(len(arrays)), labels, fontsize=8, parse_math=False)
    axes.set_xscale("symlog", linthresh=10)
    axes.set(xlabel="signal above the background", ylim=(len(arrays) - 0.5, -0.5))
    axes.autoscale(axis="x")
    figure.legend(loc="outside upper right", ncols=3, frameon=False, markerscale=2)
    return figure


def _lysates(antibodies: pl.DataFrame, levels: pl.DataFrame, spots: pl.DataFrame) -> Section:
    outside = levels["flags"].str.contains("range").sum()
    spread = pl.col("sd_of_levels")  # It is 0 for the slide that measures loading.
    noisy = antibodies.filter(spread > 0, 2 * pl.col("median_se").fill_null(np.inf) > spread)
    caption = "Every spot at its sample's level and dilution, with the slide's response curve"
    caption += f" (the first {_CURVES} slides)." if len(antibodies) > _CURVES else "."
    return Section(
        "Lysate arrays",
        f"{len(antibodies):,} antibodies have levels in {levels['sample'].n_unique():,} samples; "
        f"{outside:,} of the {len(levels):,} levels are out of range.",
        "One logistic response curve was fitted robustly to all of a slide's dilution series, "
        "which gave each sample a log2 level relative to the slide's median sample (after Hu 2007, "
        "doi:10.1093/bioinformatics/btm283).",
        attention=[
            f"With {', '.join(noisy['antibody'][:20])}, a level's standard error is over half the "
            "spread of the samples."
        ]
        * bool(len(noisy)),
        plots=[Plot("protein_curves", caption, _curves(spots))],
        listings=[Listing("Antibodies", antibodies.head(_ROWS))],
    )


def _curves(spots: pl.DataFrame) -> Figure:
    slides = spots.partition_by("antibody")[:_CURVES]
    columns = min(len(slides), 3)
    rows = -(-len(slides) // columns)
    figure = Figure(figsize=(8, 1.2 + 1.8 * rows), layout="constrained")
    for n, slide in enumerate(slides, 1):
        axes = figure.add_subplot(rows, columns, n)
        some = slide.gather_every(len(slide) // _POINTS + 1).sort("log2_amount")
        x = some["log2_amount"]
        axes.scatter(x, some["signal"], 4, _NEGATIVE, alpha=0.5, linewidths=0, rasterized=True)
        axes.plot(x, some["fitted"], color=_HIT)
        axes.set_title(slide["antibody"][0][:30], fontsize=10, parse_math=False)
        axes.tick_params(labelsize=8)
    figure.supxlabel("log2 amount, against the median sample undiluted", fontsize=10)
    figure.supylabel("signal", fontsize=10)
    return figure
