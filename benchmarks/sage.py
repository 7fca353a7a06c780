"""SAGE: counts beside sagenhaft's, the test beside edgeR's, and the cost of a large library."""

import gzip
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.measure import SPOTWISE, Options, print_table, run_process
from spotwise.assays.sage.differential import compare_groups, effective_sizes
from spotwise.assays.sage.settings import SageSettings
from spotwise.assays.sage.simulation import simulate_reads
from spotwise.assays.sage.tags import library_from_reads, linker_tags, tag_counts
from spotwise.formats.text.sequences import read_sequences
from spotwise.simulate.dna import random_dna, reverse_complement

EDGER = """
suppressMessages(library(edgeR)); files <- commandArgs(TRUE)
counts <- as.matrix(read.delim(files[1], row.names = 1))
y <- DGEList(counts, group = rep(1:2, each = ncol(counts) / 2))
y <- estimateDisp(calcNormFactors(y), model.matrix(~y$samples$group))
writeLines(as.character(p.adjust(exactTest(y)$table$PValue, "BH")), files[2])
"""


def run(options: Options) -> None:
    with TemporaryDirectory() as name:
        _cost(Path(name), 2_000_000 if options.large else 200_000)
        _tests(Path(name), options)
    if (source := options.data / "assays" / "sage-mouse").is_dir():
        print_table("SAGE counts beside sagenhaft's", ["", "tags"], agreement(source).items())


def agreement(source: Path) -> dict[str, int]:
    """How many of the reference's raw counts are met, and the cause of each difference."""
    with gzip.open(source / "E15postHFI.sage.gz", "rt") as file:
        summary, singles = (part.upper() for part in file.read().split("# library sequences\n"))
    rows = [
        line.split("\t") for line in summary.splitlines() if not line.startswith(("#", "TAG\t"))
    ]
    theirs = {row[0]: int(row[1]) for row in rows}
    unread = [line[:10] for line in singles.splitlines() if "N" in line[:10]]
    with gzip.open(source / "SAGEartifacts.txt.gz", "rt") as file:
        artefacts = {line.split()[0].upper() for line in file}
    reads, settings = read_sequences(source / "E15postHFI.zip"), SageSettings()
    ours = dict(tag_counts({"count": library_from_reads(reads, settings)}, settings)[0].rows())
    stretches = {part for read in reads["sequence"] for part in read.split("CATG")[1:-1]}
    ditags = [part for part in stretches if 20 <= len(part) <= 24]
    turned = {part[:10] for part in ditags if reverse_complement(part) in stretches}
    every = library_from_reads(reads, SageSettings(repeated_ditags="keep")).counts
    every = dict(every.rows())
    linkers = set(linker_tags(settings.linkers, 10))
    causes = {
        "exactly equal": lambda tag: ours.get(tag, 0) == theirs.get(tag, 0),
        "a linker with one error, dropped here": linkers.__contains__,
        "on sagenhaft's list of artefacts, kept here": artefacts.__contains__,
        "a ditag repeated on the other strand, dropped here": turned.__contains__,
        "a tag with an N, which sagenhaft completes": lambda tag: any(
            all(a in ("N", b) for a, b in zip(one, tag, strict=True)) for one in unread
        ),
        "a repeated ditag, of which the best read is kept here": lambda tag: (
            theirs.get(tag, 0) < ours.get(tag, 0) <= every.get(tag, 0)
        ),
        "unexplained": lambda tag: True,
    }
    found = {"in the reference": len(theirs), "only here": len(ours.keys() - theirs.keys())}
    found |= dict.fromkeys(causes, 0)
    for tag in theirs | ours:
        found[next(cause for cause, applies in causes.items() if applies(tag))] += 1
    return found


def simulate_counts(
    seed: int, replicates: int, dispersion: float, changed: float
) -> tuple[pl.DataFrame, np.ndarray]:
    """Libraries of 30,000 to 90,000 tags in two groups, and which genes differ four-fold."""
    rng = np.random.default_rng(seed)
    level = rng.lognormal(0, 1.6, 5000)
    differs = rng.random(len(level)) < changed
    fold = np.where(differs, rng.choice([0.25, 4], len(level)), 1)
    means = np.repeat(np.c_[level, level * fold], replicates, axis=1)
    shape = 1 / (dispersion * rng.lognormal(0, 0.8, (len(level), 1)) + 1e-9)
    means *= rng.gamma(shape, 1 / shape, means.shape)
    counts = rng.poisson(means / means.sum(axis=0) * rng.uniform(30e3, 90e3, 2 * replicates))
    ample = counts.sum(axis=1) >= SageSettings().min_count
    return pl.from_numpy(counts[ample], orient="row").with_row_index("gene"), differs[ample]


def q_values(counts: pl.DataFrame) -> np.ndarray:
    groups = sorted("ab" * (counts.width // 2))
    sizes = effective_sizes(counts.drop("gene").to_numpy())
    return compare_groups(counts, sizes, groups).sort("gene")["q_value"].to_numpy()


def _edger(counts: pl.DataFrame, folder: Path) -> np.ndarray:
    counts.write_csv(folder / "counts.tsv", separator="\t")
    script = EDGER.strip().replace("\n", "; ")
    subprocess.run(["Rscript", "-e", script, folder / "counts.tsv", folder / "q"], check=True)
    return np.loadtxt(folder / "q")


def _tests(folder: Path, options: Options) -> None:
    methods = {"spotwise": q_values}
    probe = ["Rscript", "-e", "library(edgeR)"]
    if shutil.which("Rscript") and not subprocess.run(probe, capture_output=True).returncode:
        methods["edgeR"] = lambda counts: _edger(counts, folder)
    rows = []
    for replicates, dispersion in ((2, 0.02), (2, 0.15), (4, 0.15)):
        cases = [
            simulate_counts(seed, replicates, dispersion, 0.1) for seed in range(options.seeds)
        ]
        truth = np.concatenate([differs for _, differs in cases])
        for name, method in methods.items():
            called = np.concatenate([method(counts) < 0.05 for counts, _ in cases])
            false = (called & ~truth).sum() / max(called.sum(), 1)
            rows.append(
                [replicates, dispersion, name, f"{called[truth].mean():.1%}", f"{false:.1%}"]
            )
    header = ["replicates", "dispersion", "program", "changes found", "false among the calls"]
    print_table("SAGE tests at 5% FDR, on simulated counts", header, rows)


def _cost(folder: Path, tags: int) -> None:
    rng = np.random.default_rng(0)
    sequences = [random_dna(rng, 800) for _ in range(5000)]
    abundance, path = rng.lognormal(0, 1.6, len(sequences)), folder / "library.fastq"
    with path.open("w") as file:
        for _ in range(tags // 100_000):
            reads, _ = simulate_reads(rng, sequences, abundance, 100_000)
            file.writelines(f"@read\n{bases}\n+\n{quality}\n" for bases, quality in reads.rows())
    cost = run_process([*SPOTWISE, "sage", path, "-o", folder / "sage"])
    row = [
        f"{tags:,}",
        f"{path.stat().st_size / 1e6:.0f}",
        f"{cost.seconds:.1f}",
        cost.peak_bytes >> 20,
    ]
    print_table("SAGE from reads", ["tags", "FASTQ MB", "seconds", "peak MiB"], [row])
