"""Real scans that hold their own answer: replicate spots, dilution series and blank sites."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.circles import in_circles
from benchmarks.measure import Options, print_table
from spotwise.errors import GridError
from spotwise.formats.layouts.gal import read_gal
from spotwise.formats.scans.scan import read_scan
from spotwise.image.extract import extract
from spotwise.image.picture import prepare
from spotwise.model import Correction, Scan
from spotwise.settings.image import GridSettings, ScanSettings

BLOCK, ROW, COLUMN, NAME = map(pl.col, ("block", "row", "column", "name"))


@dataclass(frozen=True)
class RealSet:
    """Blank sites that no layout lists, and pins, are model-labelled."""

    scans: str
    """A pattern, within the folder of scans."""
    counts: tuple[str, str] | None = None
    layout: str | None = None
    blank: pl.Expr | None = None
    group: pl.Expr | None = None
    """Equal for replicates, or for the steps of a dilution series; null for other spots."""
    step: pl.Expr = BLOCK * 0
    """Spots of one step share a factor, such as a dilution, which is not held against anyone."""


SETS = {
    "peptide": RealSet(
        "peptide/*.tif",
        ("1x2", "16x24"),
        blank=ROW > 10,
        group=pl.when(ROW <= 10).then(24 * ROW + COLUMN),
        step=BLOCK,
    ),
    "kcna2": RealSet(
        "hard/kcna2/scan.tif",
        ("1x2", "16x24"),
        blank=ROW > 14,
        group=pl.when(24 * ROW + COLUMN <= 24 * 14 + 14).then(24 * ROW + COLUMN),
        step=BLOCK,
    ),
    "membrane": RealSet(
        "hard/membrane/scan.tif",
        layout="hard/membrane/derived_layout.gal",
        blank=NAME == "empty",
        group=pl.when(NAME != "empty").then(100 * BLOCK + 10 * ROW + (COLUMN - 1) // 2),
    ),
    "flutype": RealSet(
        "hard/flutype/*.jpg",
        layout="hard/flutype/layout.gal",
        # Landmarks stray into the first and last columns of the rows next to theirs.
        blank=(NAME == "NO") & ~((ROW % 8 < 3) & (COLUMN == 1)) & ~((ROW < 3) & (COLUMN == 10)),
        group=pl.when(~NAME.is_in(["NO", "DYE100", "Buffer"])).then(NAME),
    ),
    "rppa": RealSet(
        "rppa/*.tif",
        ("4x12", "4x6"),
        group=pl.when(COLUMN <= 5).then(4 * BLOCK + ROW),
        step=COLUMN,
    ),
}


def measured(folder: Path, real: RealSet) -> Iterator[pl.DataFrame]:
    """For each scan that has a grid, what `beside_circle` returns."""
    layout = read_gal(folder / real.layout) if real.layout else None
    blocks, spots = real.counts or (None, None)
    for path in sorted(folder.glob(real.scans)):
        scan, settings = read_scan([path]), GridSettings(blocks=blocks, spots=spots)
        pins = [Correction("pin", 1, 2, 5, *_PINS[path.name])] if path.name in _PINS else []
        try:
            table = extract(scan, layout, grid_settings=settings, corrections=pins)
        except GridError:
            continue
        yield beside_circle(scan, table)


_PINS = {"E5.jpg": (1027, 836), "N10.jpg": (1013, 846), "N11.jpg": (1122, 852)}


def beside_circle(scan: Scan, spots: pl.DataFrame) -> pl.DataFrame:
    """A one-channel spot table with `circle`: the median in a circle at the same centres."""
    picture, (channel,) = prepare(scan, ScanSettings()), scan.channels
    if picture.dark:
        scan = Scan((replace(channel, pixels=picture.white[0] - channel.pixels),))
    diameter = float(
        np.median(spots.filter(~pl.col("flags").str.contains("not_found"))["diameter"])
    )
    return spots.with_columns(circle=in_circles(scan, spots, diameter)["signal"])


def differences(spots: pl.DataFrame, real: RealSet) -> pl.DataFrame:
    """`signal circle`: log2 of each spot over its next replicate, less that step's median.

    A group counts if it is lit: the circle reads over a hundredth of the slide's bright spots.
    """
    values = pl.col("signal", "circle")
    lit = pl.col("circle").mean().over("group") > pl.col("circle").quantile(0.95) / 100
    grouped = spots.with_columns(group=real.group, step=real.step).drop_nulls("group").filter(lit)
    steps = grouped.select("step", values.log(2).diff().over("group")).drop_nulls()
    steps = steps.filter(pl.all_horizontal(values.is_finite()))
    return steps.select(values - values.median().over("step"))


def disagreement(tables: list[pl.DataFrame], real: RealSet) -> dict[str, tuple[float, float]]:
    """Ours and the circle's, as the median absolute difference and as the root mean square."""
    pooled = pl.concat(differences(spots, real) for spots in tables)
    ours, circle = pooled.select(pl.all().abs().median()).row(0)
    ours_rms, circle_rms = pooled.select(pl.all().pow(2).mean().sqrt()).row(0)
    return {"median": (ours, circle), "rms": (ours_rms, circle_rms)}


def blanks_not_found(tables: list[pl.DataFrame], real: RealSet) -> float:
    assert real.blank is not None
    flags = pl.concat(tables).filter(real.blank)["flags"]
    return float(flags.str.contains("not_found").to_numpy().mean())


def run(options: Options) -> None:
    folder = options.data / "scans"
    if not folder.is_dir():
        print(f"\nThe real scans are skipped: there is no folder {folder}. Name one with --data.")
        return
    rows = []
    for name, real in SETS.items():
        tables = list(measured(folder, real))
        pairs = (f"{value:.3f}" for pair in disagreement(tables, real).values() for value in pair)
        blanks = "" if real.blank is None else f"{blanks_not_found(tables, real):.0%}"
        rows.append([name, len(tables), *pairs, blanks])
    header = ("set", "scans", "median", "circle's", "RMS", "circle's", "blank sites not found")
    print_table("Disagreement between replicates in log2, beside a circle's", header, rows)
