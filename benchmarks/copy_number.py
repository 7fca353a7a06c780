"""Copy number beside DNAcopy: Coriell's labelled changes, simulated changes, and speed."""

import logging
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.measure import SPOTWISE, Command, Options, print_table, race, run_process
from spotwise.assays.copy_number.analysis import call_copy_numbers
from spotwise.assays.copy_number.settings import CopyNumberSettings
from spotwise.assays.copy_number.simulation import noise, plant_changes
from spotwise.assays.genome.profiles import make_profile
from spotwise.assays.genome.simulation import tile

PEER = ("Rscript", Path(__file__).with_suffix(".R"))
CALLED = CopyNumberSettings().min_change
HEADER = ["program", "changes", "found", "false calls", "segments too many"]
KEYS = ["sample", "chromosome"]


def run(options: Options) -> None:
    if not shutil.which("Rscript"):
        print("\nCopy number is skipped: it needs R with DNAcopy.")
        return
    logging.getLogger("spotwise").setLevel(logging.ERROR)
    with TemporaryDirectory() as name:
        folder = Path(name)
        if (options.data / "assays" / "coriell").is_dir():
            title = "15 Coriell lines without X: labelled changes of 5 clones or more"
            print_table(title, HEADER, _rows(*coriell(options.data), folder))
        for sd, waves in ((0.12, 0), (0.12, 0.06), (0.25, 0), (0.25, 0.06)):
            title = f"Simulated, 11,000 probes, SD {sd}, waves {waves}"
            print_table(title, HEADER, _rows(*simulated(500, 3 * options.seeds, sd, waves), folder))
        _speed(folder, options)


def coriell(data: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The ratios and the labelled changes. X is left out: it differs by sex, and has no labels."""
    path = data / "assays" / "coriell" / "snijders15_GLAD.tsv.gz"
    clones = pl.read_csv(path, separator="\t", null_values="NA").filter(pl.col("Chromosome") < 23)
    clones = clones.select(
        "LogRatio",
        "Statut",
        sample="line",
        id="BAC",
        chromosome=pl.col("Chromosome").cast(pl.String),
        position=pl.col("PosBase") * 1000 + pl.col("PosOrder"),  # so that no two clones tie
    )
    changes = (
        clones.filter(pl.col("Statut") != "Normal")
        .group_by(*KEYS, "Statut")
        .agg(start=pl.min("position"), end=pl.max("position"), probes=pl.len())
        .with_columns(copy_number=pl.col("Statut").replace_strict({"Trisomy": 3, "Monosomy": 1}))
    )
    return clones.drop("Statut").pivot("sample", values="LogRatio"), changes.drop("Statut")


def simulated(
    probes: int, samples: int, sd: float, waves: float
) -> tuple[pl.DataFrame, pl.DataFrame]:
    rng = np.random.default_rng(probes)
    table, changes = tile(22, probes, 10**8 / probes, rng), []
    for name in (f"S{n}" for n in range(samples)):
        ratios, truth = plant_changes(table[:, :3], rng)
        ratios += noise(len(table), rng, sd, waves)
        table = table.with_columns(pl.Series(name, ratios.round(4)))
        changes.append(truth.with_columns(sample=pl.lit(name)))
    return table, pl.concat(changes)


def ours(table: pl.DataFrame) -> pl.DataFrame:
    spots = table.select("id", "chromosome", start="position", end="position")
    profiles = [
        make_profile(c.name, c.name, spots.with_columns(log2_ratio=c)) for c in table[:, 3:]
    ]
    return call_copy_numbers(profiles, CopyNumberSettings()).segments


def score(segments: pl.DataFrame, changes: pl.DataFrame, table: pl.DataFrame) -> list[int]:
    """Changes of 5 probes or more; those with most of their probes called, in the right direction;
    calls that touch no change; and segments beyond those of a perfect answer."""
    if "call" in segments:
        called = segments.filter(pl.col("call") != "normal")
    else:
        called = segments.filter(pl.col("log2_ratio").abs() >= CALLED)
    called = called.with_row_index("segment")
    probes = table.unpivot(index=table.columns[:3], variable_name="sample").drop_nulls("value")
    inside = pl.col("position").is_between("start", "end")
    true = probes.join(changes.with_row_index("change"), KEYS).filter(inside)
    hits = true.drop("start", "end").join(called, KEYS).filter(inside)
    hits = hits.filter((pl.col("copy_number") > 2) == (pl.col("log2_ratio") > 0))
    covered = true.group_by("change").agg(pl.len(), pl.first("probes"))
    covered = covered.join(hits.group_by("change").len("hit"), "change")
    found = covered.filter(pl.col("probes") >= 5, pl.col("hit") > pl.col("len") / 2)
    states = probes.join(true, [*KEYS, "id"], "left").sort(*KEYS, "position")
    perfect = states.select(
        pl.struct(*KEYS, "change").rle_id().n_unique().over(KEYS).alias("n"), *KEYS
    )
    counts = segments.group_by(KEYS).len().join(perfect.unique(KEYS), KEYS)
    extra = (counts["len"].cast(pl.Int64) - counts["n"]).clip(0).sum()
    false = len(called) - hits["segment"].n_unique()
    return [int((changes["probes"] >= 5).sum()), len(found), false, int(extra)]


def _peer(folder: Path, undo: str) -> Command:
    return (*PEER, folder / "ratios.tsv", folder / "theirs.tsv", undo)


def _rows(table: pl.DataFrame, changes: pl.DataFrame, folder: Path) -> Iterator[list[object]]:
    yield ["spotwise", *score(ours(table), changes, table)]
    table.write_csv(folder / "ratios.tsv", separator="\t", null_value="NA")
    for label, undo in (("DNAcopy", "none"), ("DNAcopy, undoing steps under 3 SD", "sdundo")):
        run_process(_peer(folder, undo))
        types = {"chromosome": pl.String, "start": pl.Float64, "end": pl.Float64}
        theirs = pl.read_csv(folder / "theirs.tsv", separator="\t", schema_overrides=types)
        yield [label, *score(theirs, changes, table)]


def _speed(folder: Path, options: Options) -> None:
    rows = []
    for waves in (0, 0.04):
        table, _ = simulated(240_000 // 22, 1, 0.2, waves)
        table.write_csv(folder / "ratios.tsv", separator="\t")
        command = (*SPOTWISE, "copy-number", folder / "ratios.tsv", "-o", folder / "ours")
        whole = race([command, _peer(folder, "none")], options.repeats)
        start = time.process_time()
        ours(table)
        alone = time.process_time() - start, float((folder / "theirs.tsv.seconds").read_text())
        for label, (first, second) in (("whole process", whole), ("segmenting, CPU", alone)):
            rows.append([waves, label, *(f"{x:.2f}" for x in (first, second, second / first))])
    header = ["waves", "timed", "spotwise s", "DNAcopy s", "times faster"]
    print_table("240,000 simulated probes", header, rows)
