"""The report's section on oligonucleotide fingerprinting."""

from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from spotwise.assays.fingerprint.summary import doubts, summarise
from spotwise.formats.results.written import read_written
from spotwise.report.sections.assay import Listing, Plot, Section
from spotwise.report.sections.counts import log_scales, read_result

_ROWS, _CLUSTERS, _CLONES = 200, 12, 30
_METHODS = (
    "Oligonucleotide fingerprints (Herwig et al. 1999) were called by a two-level mixture with a "
    "term for each clone and each oligo. Clones were clustered under a model of their length and "
    "of each oligo's error rates, and a cluster's size was taken as its gene's abundance."
)


def section(folder: Path) -> Section:
    clones = read_result(folder / "clones.tsv", "clone")
    genes = read_result(folder / "genes.tsv", "representative", "gene", "transcript")
    oligos = read_result(folder / "oligos.tsv", "oligo", "sequence")
    caption = (
        f"Fingerprints of up to {_CLONES} clones from each of the largest clusters, longest first. "
        "Dark: the oligo bound."
    )
    plots = [
        Plot("fingerprints", caption, _fingerprints(folder / "fingerprints.tsv", clones, genes)),
        Plot("fingerprint_sizes", "Abundance: the clusters by size.", _sizes(genes["size"])),
    ]
    listings = [
        Listing("The most abundant genes", genes.head(_ROWS)),
        Listing("The least reliable oligos", oligos.sort("false_negatives").reverse().head(10)),
    ]
    summary = summarise(clones, genes)
    return Section("Fingerprints", summary, _METHODS, doubts(clones, genes), plots, listings)


def _fingerprints(path: Path, clones: pl.DataFrame, genes: pl.DataFrame) -> Figure:
    largest, frame = genes.head(_CLUSTERS), read_written(path, required=["clone"]).frame[:, 1:]
    blocks = []
    for cluster in largest["cluster"]:
        members = clones.with_row_index().filter(cluster=cluster).head(_CLONES)
        rows = members.sort("oligos", descending=True, maintain_order=True)["index"]
        blocks.append(frame[rows].cast(pl.Float32).fill_null(0).to_numpy())
    means = np.array([block.mean(axis=0) for block in blocks])
    owner = np.where(means.max(axis=0) > 0.3, (means > 0.3).argmax(axis=0), len(blocks))
    order = np.lexsort((-means[np.minimum(owner, len(blocks) - 1), np.arange(len(owner))], owner))
    figure = Figure((8, 5.5), layout="constrained")
    axes = figure.add_subplot(xlabel="Oligos, by the first cluster that they bind", xticks=[])
    picture = np.vstack(blocks)[:, order]
    axes.imshow(picture, cmap="Greys", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    edges = np.cumsum([0, *map(len, blocks)]) - 0.5
    axes.hlines(edges[1:-1], -0.5, len(order) - 0.5, color="#0072b2", linewidth=0.6)
    names = [
        f"{(row.get('gene') or 'cluster ' + str(row['cluster']))[:24]} ({row['size']:,})"
        for row in largest.iter_rows(named=True)
    ]
    axes.set_yticks((edges[1:] + edges[:-1]) / 2, names, parse_math=False)
    return figure


def _sizes(sizes: pl.Series) -> Figure:
    figure = Figure((8, 3), layout="constrained")
    axes = figure.add_subplot(xlabel="Clones", ylabel="Clusters")
    log_scales(axes)
    axes.plot(*np.unique(sizes, return_counts=True), "o", color="#0072b2", markersize=4)
    return figure
