"""The report's section on classification."""

from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from spotwise.classify.learn import verdict
from spotwise.formats.results.written import read_written
from spotwise.report.sections.assay import Listing, Plot, Section

_METHODS = {
    "linear_svm": "a linear support vector machine",
    "kernel_svm": "a support vector machine with a Gaussian kernel",
    "boosting": "gradient-boosted trees",
}


def section(folder: Path) -> Section:
    summary = read_written(folder / "summary.tsv", required=["method"])
    balanced, chance, p_value = (
        summary.numbers(name)[0] for name in ("balanced_accuracy", "chance", "p_value")
    )
    better = summary.text("better_than_chance")[0] == "true"
    sentence = verdict(balanced, chance, p_value, better)
    predictions = _read(folder / "predictions.tsv", "margin")
    features = _read(folder / "features.tsv", "score", "stability")
    kind, feature = predictions.columns[0], features.columns[0]
    new = predictions.filter(pl.col("label").is_null()).drop("label").drop_nulls()
    wrong = predictions.filter(pl.col("label") != pl.col("predicted"))
    listings = {
        f"Predictions for unlabelled {kind}s, the clearest first": new.sort(-pl.col("margin")),
        f"Labelled {kind}s that were predicted wrongly": wrong.sort(-pl.col("margin")),
        f"The {feature}s that best mark each class": features[:50],
    }
    return Section(
        "Classification",
        sentence
        + f" {len(new):,} unlabelled {kind}s were given a class." * (better and len(new) > 0),
        f"{kind.title()}s were classified by {_METHODS[summary.text('method')[0]]} (scikit-learn). "
        f"Accuracy was measured by stratified cross-validation, with the scaling and selection of "
        f"{feature}s and the tuning repeated inside each fold.",
        [] if better else [sentence],
        [
            Plot(
                "classify-confusion",
                f"Each labelled {kind}, as predicted by a model that never saw it. Shade is the "
                "share of the row.",
                _confusion(_read(folder / "confusion.tsv", "count")),
            )
        ],
        # Any labels have markers, so those of a classifier that fails are not shown.
        [Listing(text, rows[:1000]) for text, rows in listings.items() if better and len(rows)],
    )


def _read(path: Path, *numbers: str) -> pl.DataFrame:
    table = read_written(path, required=numbers)
    return table.frame.with_columns(*map(table.numbers, numbers))


def _confusion(cells: pl.DataFrame) -> Figure:
    names = [name[:24] for name in cells["label"].unique(maintain_order=True)]
    counts = cells["count"].to_numpy().reshape(len(names), -1)
    shares = counts / counts.sum(axis=1, keepdims=True)
    figure = Figure((8, min(2.4 + 0.35 * len(names), 8)), layout="constrained")
    axes, size = figure.subplots(), min(10, 250 / len(names))
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in zip(*np.nonzero(counts), strict=True):
        colour = "white" if shares[row, column] > 0.5 else "black"
        text = f"{counts[row, column]:.0f}"
        axes.text(column, row, text, ha="center", va="center", color=colour, size=size)
    ticks = range(len(names))
    axes.set_xticks(ticks, names, rotation=45, ha="right", size=size, parse_math=False)
    axes.set_yticks(ticks, names, size=size, parse_math=False)
    axes.set(xlabel="predicted", ylabel="label")
    return figure
