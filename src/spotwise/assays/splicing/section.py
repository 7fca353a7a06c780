"""Splicing events and fusion candidates, with the probes along the genes that lead each list."""

from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from spotwise.assays.results import read_result
from spotwise.report.sections.assay import Listing, Plot, Section

_CASE, _CONTROL, _GREY = "#D55E00", "#0072B2", "#999999"
_WORDS = ("sample", "gene", "partner", "evidence", "probe", "exon", "event", "flags")
_GENES = 6
_ROWS = 200
_POINTS = 20_000


def section(folder: Path) -> Section:
    probes, fusions = _read(folder / "probes.tsv"), _read(folder / "fusions.tsv")
    events = probes.drop_nulls("event").sort("p_value")
    tested = probes.drop_nulls("p_value")
    plots = [
        Plot(
            "splicing_index",
            "Each tested probe's splicing index against its gene's change. A grey point far from "
            "0 is noisy, or could be made by the background or saturation.",
            _indices(tested),
        )
    ]
    steps = fusions.filter(evidence="step")
    spliced, stepped = (rows["gene"].unique(maintain_order=True) for rows in (events, steps))
    leading = [*spliced[: _GENES - 2], *stepped[:2], *spliced[:_GENES], *stepped[:_GENES]]
    if genes := list(dict.fromkeys(leading))[:_GENES]:
        caption = (
            "The groups' means along the leading genes. Shading marks an event, and a dashed line "
            "a step, which may be in one of the cases only."
        )
        plots.append(Plot("splicing_genes", caption, _genes(probes, steps, genes)))
    listings = [
        Listing("Splicing events", events.drop("t", "flags").head(_ROWS)),
        Listing("Fusion candidates", fusions.head(_ROWS)),
    ]
    untested = len(probes) - len(tested)
    return Section(
        "Splicing and fusions",
        f"Splicing differs at {len(events):,} of {len(tested):,} tested probes, in "
        f"{events['gene'].n_unique():,} genes. Fusion candidates involve "
        f"{fusions['gene'].n_unique():,} genes.",
        "Each probe's log2 change less its gene's (the splicing index) was tested by moderated t, "
        "counting only the part that background and saturation could not make. Each case sample "
        "was searched for steps along genes and for raised fusion junctions. False discovery "
        "rates are Benjamini and Hochberg's.",
        attention=[
            f"{untested:,} of {len(probes):,} probes could not be tested for splicing: they are at "
            "the background or saturated, or their gene has too few others."
        ]
        * (untested > len(tested)),
        plots=plots,
        listings=[listing for listing in listings if len(listing.rows)],
    )


def _read(path: Path) -> pl.DataFrame:
    return read_result(path, ["gene", "p_value"], _WORDS)


def _indices(tested: pl.DataFrame) -> Figure:
    figure = Figure(figsize=(8, 4), layout="constrained")
    axes = figure.subplots()
    kinds = {"no event": _GREY, "included": _CASE, "skipped": _CONTROL}
    for kind, colour in kinds.items():
        some = tested.filter(pl.col("event").fill_null("no event") == kind)
        some = some.gather_every(len(some) // _POINTS + 1)
        x, y, size = some["gene_change"], some["splicing_index"], 4 if colour == _GREY else 14
        axes.scatter(x, y, size, colour, linewidths=0, label=kind, rasterized=True)
    axes.set(xlabel="gene's change (log2)", ylabel="splicing index (log2)")
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    return figure


def _genes(probes: pl.DataFrame, steps: pl.DataFrame, genes: list[str]) -> Figure:
    rows = (len(genes) + 1) // 2
    figure = Figure(figsize=(8, 0.8 + 1.9 * rows), layout="constrained")
    for n, gene in enumerate(genes, 1):
        axes = figure.add_subplot(rows, min(len(genes), 2), n)
        _gene(axes, probes.filter(gene=gene), steps.filter(gene=gene)["probe"].to_list())
        axes.set_title(gene[:40], fontsize=10, parse_math=False)
    figure.supxlabel("probe, from 5' to 3' where that is known", fontsize=10)
    figure.supylabel("log2 intensity", fontsize=10)
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside upper right", ncols=2, frameon=False
    )
    return figure


def _gene(axes: Axes, probes: pl.DataFrame, steps: list[str]) -> None:
    places = np.arange(1, len(probes) + 1)
    for group, colour, marker in (("case", _CASE, "o"), ("control", _CONTROL, "s")):
        axes.plot(places, probes[group], color=colour, marker=marker, ms=3, lw=1, label=group)
    for place in places[probes["event"].is_not_null().to_numpy()][:_ROWS]:
        axes.axvspan(place - 0.5, place + 0.5, color=_GREY, alpha=0.25, lw=0)
    for place in places[probes["probe"].is_in(steps).to_numpy()]:
        axes.axvline(place - 0.5, color="black", ls="--", lw=1)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
