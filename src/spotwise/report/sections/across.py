"""How slides, or a matrix's columns, compare: densities, correlation and principal components."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from spotwise.model import Floats, Slide
from spotwise.report.figures.drawing import PALETTE, SERIES
from spotwise.report.results import SlideResults
from spotwise.report.sections.genes import less_row_means
from spotwise.report.sections.slide_charts import density
from spotwise.report.web.packing import Numbers, listed, pack, unpack

MOST_COLUMNS = 1000
_MOST_GENES = 20_000
_FEWEST_GENES = 3


@dataclass(frozen=True)
class SampleComparison:
    names: list[str]
    groups: list[str]
    """What each slide measures. Replicates share it."""
    unit: str
    densities: list[dict[str, Any]]
    correlation: Floats
    scores: Floats
    """(columns, 2), on the first two principal components."""
    shares: list[float]
    """Of the variance, for each of those."""

    @property
    def key(self) -> dict[str, str]:
        """Each group's colour. Empty if there are more groups than colours."""
        groups = list(dict.fromkeys(filter(None, self.groups)))
        return dict(zip(groups, SERIES, strict=False)) if len(groups) <= len(SERIES) else {}

    @property
    def colours(self) -> list[str]:
        key = self.key
        return [key.get(group, PALETTE["faint" if key else "line"]) for group in self.groups]

    @property
    def floor(self) -> float:
        """Of the colour scale. Signals all correlate highly, and would be one colour from -1."""
        least = float(np.nan_to_num(self.correlation, nan=1).min())
        return -1 if least < 0.3 else min(float(np.floor(least * 20) / 20), 0.95)

    def packed(self) -> bytes:
        return pack(
            names=self.names,
            groups=self.groups,
            colours=self.colours,
            key=list(self.key.items()),
            unit=self.unit,
            densities=self.densities,
            correlation=Numbers(self.correlation, 0.001),
            scores=listed(self.scores.T),
            shares=self.shares,
            floor=self.floor,
        )


def across_slides(
    slides: Sequence[SlideResults], samples: Sequence[str]
) -> SampleComparison | None:
    """Compare slides by each gene's mean over its usable spots. None with too few or too many.

    Parameters
    ----------
    slides
        Those that passed their checks.
    samples
        The columns of the matrix. A sample that is not among them is a reference, and a slide
        that has the reference in red is turned over.
    """
    if not 2 <= len(slides) <= MOST_COLUMNS:
        return None
    ratios = all(one.view.summary["ratios"] for one in slides)
    groups, signs = _directions([one.slide for one in slides], samples)
    genes, columns, layout_name = pl.DataFrame(), [], None
    for one, sign in zip(slides, signs, strict=True):
        names = one.view.summary["parts"]
        if names["layout"] != layout_name:
            layout_name, layout = names["layout"], unpack(one.part("layout").read())
            printed = pl.DataFrame({"gene": layout["gene"], "kind": layout["kind"]})
        if genes.is_empty():
            genes = printed.filter(kind=0).select("gene").unique(maintain_order=True)
            genes = genes.gather_every(len(genes) // _MOST_GENES + 1)
        spots = unpack(one.part("spots").read())
        rows = printed.join(genes.with_row_index(), "gene", "left", maintain_order="left")["index"]
        used = rows.is_not_null().to_numpy() & (spots["weight"] > 0) & np.isfinite(spots["value"])
        places = rows.filter(used).to_numpy()
        counts = np.bincount(places, minlength=len(genes))
        sums = np.bincount(places, spots["value"][used], len(genes))
        columns.append((sign if ratios else 1) * sums / np.where(counts, counts, np.nan))
    densities = [one.view.summary["densities"] for one in slides]
    unit = "M, log2 (red / green)" if ratios else "log2 signal"
    names = [one.slide.name for one in slides]
    return _compared(np.column_stack(columns), names, groups, unit, densities)


def across_columns(matrix: pl.DataFrame, groups: Sequence[str] = ()) -> SampleComparison | None:
    """Compare the columns of a matrix. None with too few or too many.

    Parameters
    ----------
    matrix
        `gene`, then a column a sample.
    groups
        The group of each column, which gives it its colour.
    """
    names = matrix.columns[1:]
    if not 2 <= len(names) <= MOST_COLUMNS:
        return None
    densities = [{"value": density(matrix[name].to_numpy())} for name in names]
    values = matrix.gather_every(len(matrix) // _MOST_GENES + 1)[:, 1:].to_numpy()
    return _compared(values, names, list(groups or names), "log2 value", densities)


def _directions(slides: Sequence[Slide], samples: Sequence[str]) -> tuple[list[str], list[int]]:
    """What each slide measures, and -1 where it is a dye swap, which must be turned to agree."""
    groups, signs, seen = [], [], set()
    for slide in slides:
        over, under, sign = slide.cy5, slide.cy3, 1
        if not (over and under):
            groups.append(over or under or slide.name)
        else:
            if (under, over) in seen or (under in samples and over not in samples):
                over, under, sign = under, over, -1 if over != under else 1
            seen.add((over, under))
            groups.append(f"{over} / {under}")
        signs.append(sign)
    return groups, signs


def _compared(
    values: Floats, names: list[str], groups: list[str], unit: str, densities: list[dict[str, Any]]
) -> SampleComparison | None:
    if len(values) < _FEWEST_GENES:
        return None
    centred = np.nan_to_num(less_row_means(values))
    variances, vectors = np.linalg.eigh(centred.T @ centred / len(values))
    variances, vectors = variances[::-1].clip(0), vectors[:, :-3:-1]
    # The sign of a component is arbitrary, so the first column is put on the left and below.
    scores = vectors * np.where(vectors[0] > 0, -1, 1) * np.sqrt(variances[:2])
    shares = listed(variances[:2] / (variances.sum() or 1))
    return SampleComparison(
        names, groups, unit, densities, _correlation(values), scores.round(3) + 0, shares
    )


def _correlation(values: Floats) -> Floats:
    """Of each two columns, over the rows that both have."""
    known = np.isfinite(values).astype(float)
    filled = np.nan_to_num(less_row_means(values.T).T)
    counts = known.T @ known
    counts[counts < _FEWEST_GENES] = np.nan
    sums = filled.T @ known
    spreads = (filled**2).T @ known - sums**2 / counts
    spreads[~(spreads > 1e-9)] = np.nan
    covariances = filled.T @ filled - sums * sums.T / counts
    return np.asarray((covariances / np.sqrt(spreads * spreads.T)).round(3))
