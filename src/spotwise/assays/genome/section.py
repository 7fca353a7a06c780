"""Ratios drawn along a genome."""

from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from spotwise.assays.results import read_result

UP, DOWN, NEUTRAL = "#d55e00", "#0072b2", "#222222"
GREYS = ("#9a9a9a", "#c4c4c4")
MAX_SAMPLES = 24
MAX_ROWS = 1000

_MAX_POINTS = 20_000
_TEXT = ("sample", "id", "chromosome", "call", "gene")
_WHOLE = ("start", "end", "probes", "summit", "distance", "copy_number")


def read_along_genome(path: Path) -> pl.DataFrame:
    return read_result(path, ["sample", "chromosome"], _TEXT, _WHOLE)


class Genome:
    """Chromosomes end to end, each from its first probe to its last."""

    def __init__(self, probes: pl.DataFrame) -> None:
        spans = probes.group_by("chromosome", maintain_order=True).agg(
            pl.min("start"), pl.max("end")
        )
        self._names = spans["chromosome"]
        self._edges = np.concatenate([[0], (spans["end"] - spans["start"] + 1).cum_sum()])
        self._shifts = pl.Series(self._edges[:-1]) - spans["start"]

    def x(self, rows: pl.DataFrame, column: str) -> pl.Series:
        shifts = rows["chromosome"].replace_strict(self._names, self._shifts, return_dtype=pl.Int64)
        return rows[column] + shifts

    def draw(self, axes: Axes, probes: pl.DataFrame, column: str, title: str) -> None:
        """One sample's probes, in a grey for each chromosome in turn."""
        probes = probes.gather_every(len(probes) // _MAX_POINTS + 1)
        x, y = self.x(probes, "start").to_numpy(), probes[column].to_numpy()
        odd = np.searchsorted(self._edges, x, side="right") % 2 == 1
        size = 2.5 if len(x) < 5000 else 1
        for grey, own in zip(GREYS, (odd, ~odd), strict=True):
            axes.plot(x[own], y[own], ".", color=grey, ms=size, rasterized=True)
        axes.axhline(0, color=NEUTRAL, lw=0.4)
        axes.set_xlim(0, self._edges[-1])
        axes.set_title(title[:80], loc="left", fontsize=9, pad=3, parse_math=False)
        axes.set_ylabel("log2 ratio", fontsize=8)
        axes.tick_params(labelsize=7)
        axes.spines[["top", "right"]].set_visible(False)
        ticks: dict[float, str] = {}
        for name, middle in zip(self._names, (self._edges[1:] + self._edges[:-1]) / 2, strict=True):
            if middle - max(ticks, default=-np.inf) > self._edges[-1] / 45:
                ticks[middle] = name.removeprefix("chr")[:8]
        axes.set_xticks(list(ticks), list(ticks.values()), parse_math=False)
        axes.tick_params(axis="x", length=0)


def first_samples(probes: pl.DataFrame) -> tuple[list[pl.DataFrame], str]:
    """The probes of each sample that is drawn, and a sentence on any that are not."""
    samples = probes.partition_by("sample", maintain_order=True)
    more = f" The first {MAX_SAMPLES} of {len(samples)} samples are shown."
    return samples[:MAX_SAMPLES], more if len(samples) > MAX_SAMPLES else ""
