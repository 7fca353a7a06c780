"""Public experiments as spot tables, read without spotwise's own readers."""

from pathlib import Path

import polars as pl
from polars import col


def _read(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, separator="\t", quote_char=None, infer_schema_length=None)


def _channels(red: str, red_background: str, green: str, green_background: str) -> list[pl.Expr]:
    return [
        (col(red) - col(red_background)).alias("red"),
        (col(green) - col(green_background)).alias("green"),
        col(red_background).alias("red_background"),
        col(green_background).alias("green_background"),
    ]


def swirl(data: Path, backgrounds: tuple[str, str] = ("morphR", "morphG")) -> list[pl.DataFrame]:
    """Four slides; the second and fourth are dyed the other way."""
    return [
        _read(path).select(
            *_channels("Rmean", backgrounds[0], "Gmean", backgrounds[1]),
            block=(col("grid.r") - 1) * 4 + col("grid.c"),
            row="spot.r",
            column="spot.c",
            id=pl.int_range(pl.len()).cast(pl.String),
        )
        for path in sorted(data.glob("experiments/swirl/swirl.*.spot.gz"))
    ]


def apoai(data: Path) -> list[pl.DataFrame]:
    """Eight control mice and then eight knock-outs, in red, each against a pool."""
    table = _read(data / "experiments/apoai/spots.tsv.gz")
    return [
        table.select(
            *_channels(f"{n}.R", f"{n}.Rb", f"{n}.G", f"{n}.Gb"),
            block=(col("GridROW") - 1) * 4 + col("GridCOL"),
            row="ROW",
            column="COL",
            id="CLID",
        )
        for n in (title.removesuffix(".R") for title in table.columns if title.endswith(".R"))
    ]


def _unplaced() -> dict[str, pl.Expr]:
    return {"block": pl.lit(1), "row": pl.lit(1), "column": pl.int_range(pl.len()) + 1}


def self_self(data: Path) -> list[pl.DataFrame]:
    """Four slides with the same RNA in both dyes. `name` is EC1 to EC3 for the spikes."""
    folder = data / "experiments/selfself-yeast"
    table = _read(folder / "spots.tsv.gz")
    return [
        table.select(
            *_channels(f"{n}.R", f"{n}.Rb", f"{n}.G", f"{n}.Gb"),
            **_unplaced(),
            id="reporterId",
            name="status",
            kind=pl.when(reporterGroup="gene").then(pl.lit("gene")).otherwise(pl.lit("control")),
        )
        for n in _read(folder / "targets.tsv")["array"]
    ]


def spike_in(data: Path) -> list[pl.DataFrame]:
    """Two slides. `truth` is a spike's log2 of red over green, the same on both."""
    folder = data / "experiments/calib-spikein"
    spikes = _read(folder / "conc.txt").filter(col("REDCONC") > 0)
    truth = spikes.select("SOURCE_CLONE_ID", truth=(col("REDCONC") / col("GREENCONC")).log(2))
    probes = _read(folder / "annotation.txt.gz").join(truth, on="SOURCE_CLONE_ID", how="left")
    return [
        _read(path)
        .join(probes, on="SPOT_LABEL", how="left", maintain_order="left")
        .select(
            *_channels("CH1_NBC_INT", "CH1_SPOT_BKGD", "CH2_NBC_INT", "CH2_SPOT_BKGD"),
            "truth",
            **_unplaced(),
            id="SOURCE_CLONE_ID",
            kind=pl.when(ORIGIN="APB").then(pl.lit("control")).otherwise(pl.lit("gene")),
        )
        for path in sorted(folder.glob("3*.txt.gz"))
    ]
