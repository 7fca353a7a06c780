"""The report's section on SAGE."""

from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from spotwise.assays.sage.analysis import summarise
from spotwise.formats.results.written import read_written
from spotwise.report.sections.assay import Listing, Plot, Section
from spotwise.report.sections.counts import log_scales, read_result

_FDR, _ROWS, _PANELS, _POINTS = 0.05, 200, 6, 20_000
_METHODS = (
    "SAGE tags (Velculescu et al. 1995) were counted without linker tags, and any mapping used "
    "each transcript's 3'-most anchoring site. Library sizes were corrected by a trimmed mean of "
    "log ratios. Counts were compared by an exact beta-binomial test, with each gene's dispersion "
    "from the replicates, or by a binomial test where there were none."
)


def section(folder: Path) -> Section:
    libraries = read_result(folder / "libraries.tsv", "library", "group")
    tags = read_result(folder / "tags.tsv", "tag", "status", "genes")
    tests = read_result(folder / "differential.tsv", "gene", "group", "reference")
    transcripts = read_written(folder / "transcripts.tsv", required=["transcript"]).frame
    plots = [Plot("sage_abundance", "Tags by rank, in each library.", _ranks(tags[:, 3:]))]
    listings = [Listing("Libraries: what was dropped, and what was counted", libraries)]
    attention = []
    if len(tests):
        caption = "Tags per million in each group and the reference. Orange: changed at 5% FDR."
        plots.insert(0, Plot("sage_scatter", caption, _scatter(tests)))
        listings.append(Listing("The clearest changes", tests.sort("p_value").head(_ROWS)))
        if not libraries["group"].drop_nulls().is_duplicated().any():
            attention.append("No SAGE group has replicates: the tests allow only for sampling.")
    if len(transcripts):
        listings += [
            Listing("How the tags map", _statuses(tags)),
            Listing("What the transcripts can show", _coverage(transcripts)),
            Listing(
                "The commonest tags that are not one gene's",
                tags.filter(pl.col("status") != "unique").head(_ROWS),
            ),
        ]
    return Section("SAGE", summarise(libraries, tags, tests), _METHODS, attention, plots, listings)


def _statuses(tags: pl.DataFrame) -> pl.DataFrame:
    counts = tags.select("status", count=tags[:, 3:].sum_horizontal())
    totals = counts.group_by("status").agg(distinct=pl.len(), tags=pl.sum("count"))
    return totals.sort("tags", "status", descending=True)


def _coverage(transcripts: pl.DataFrame) -> pl.DataFrame:
    return transcripts.select(
        pl.len().alias("all"),
        (pl.col("status") == "no_site").sum().alias("with no site"),
        (pl.col("status") == "ambiguous").sum().alias("sharing a tag with another gene"),
        (pl.col("gene_tags").cast(pl.Int64) > 1).sum().alias("of a gene with several tags"),
        pl.count("internal_tags").alias("with tags seen at earlier sites"),
    ).unpivot(variable_name="transcripts", value_name="number")


def _scatter(tests: pl.DataFrame) -> Figure:
    groups = tests.partition_by("group", maintain_order=True)[:_PANELS]
    columns, rows = min(len(groups), 2), -(-len(groups) // 2)
    figure = Figure((8, (3.4 if columns > 1 else 5) * rows), layout="constrained")
    rates = tests.select("reference_per_million", "group_per_million").to_numpy()
    floor, top = rates[rates > 0].min() / 2, rates.max() * 1.5
    for place, group in enumerate(groups, 1):
        axes = figure.add_subplot(rows, columns, place, aspect=1)
        log_scales(axes)
        shown = group.gather_every(-(-len(group) // _POINTS)).reverse()
        x, y = (shown[f"{side}_per_million"].clip(floor) for side in ("reference", "group"))
        colours = np.where(shown["q_value"] < _FDR, "#d55e00", "#8a949e")
        axes.scatter(x, y, s=7, c=colours, linewidths=0, rasterized=True)
        axes.plot([floor, top], [floor, top], color="#3b4652", linewidth=0.6)
        axes.set_xlabel(group["reference"][0][:40], parse_math=False)
        axes.set_ylabel(group["group"][0][:40], parse_math=False)
    return figure


def _ranks(counts: pl.DataFrame) -> Figure:
    figure = Figure((8, 3), layout="constrained")
    axes = figure.add_subplot(xlabel="Rank", ylabel="Count")
    log_scales(axes)
    for column in counts[:, :100]:
        ranked = column.filter(column > 0).sort(descending=True).to_numpy()
        ranks = np.unique(np.geomspace(1, len(ranked), 200).astype(int))
        axes.plot(ranks, ranked[ranks - 1], color="#0072b2", linewidth=0.8, alpha=0.6)
    return figure
