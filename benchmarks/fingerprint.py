"""Oligo fingerprinting of simulated libraries: accuracy and cost, beside general clusterings."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from scipy.stats import norm

from benchmarks.measure import SPOTWISE, Options, print_table, run_process
from spotwise.assays.fingerprint.analysis import analyse_fingerprints
from spotwise.assays.fingerprint.clustering import cluster_clones
from spotwise.assays.fingerprint.hybridisation import call_fingerprints
from spotwise.assays.fingerprint.matching import predict_fingerprints
from spotwise.assays.fingerprint.simulation import LibrarySpec, SimulatedLibrary, simulate_library
from spotwise.cluster.compare import jaccard
from spotwise.cluster.methods import run_method
from spotwise.settings.cluster import ClusterSettings
from spotwise.simulate.dna import fasta

SMALL = LibrarySpec(clones=3000)
CONDITIONS = {
    "standard": SMALL,
    "100 oligos": replace(SMALL, oligos=100),
    "30% false signals of each kind": replace(SMALL, false_negatives=0.3, false_positives=0.3),
    "noise 0.55": replace(SMALL, noise=0.55),
}
RARE = 20


def run(options: Options) -> None:
    analyse_fingerprints(simulate_library(LibrarySpec(clones=100), 0).signals)  # compiles
    header = [
        "seed",
        "Jaccard",
        "told the sequences",
        f"genes of up to {RARE} clones",
        "clusters / genes",
    ]
    header += ["known genes of 5 or more named", "names wrong", "seconds", "peak MiB"]
    print_table("31,000 clones by 200 oligos", header, map(_whole, range(1, options.seeds + 1)))
    header = ["condition", "spotwise", "average linkage, at its best cut", "CLICK"]
    print_table("Jaccard on 3,000 clones, all from the same calls", header, _beside_peers())


def _whole(seed: int) -> list[object]:
    library = simulate_library(LibrarySpec(), seed)
    known = library.transcripts.gather_every(2)
    with TemporaryDirectory() as name:
        folder = Path(name)
        library.signals.write_csv(folder / "signals.tsv", separator="\t")
        (folder / "known.fasta").write_text(fasta(known))
        files = folder / "signals.tsv", "--transcripts", folder / "known.fasta", "-o", folder
        cost = run_process([*SPOTWISE, "fingerprint", *files])
        clones, genes = (
            pl.read_csv(folder / f"{table}.tsv", separator="\t", infer_schema_length=None)
            for table in ("clones", "genes")
        )
    truth, found = library.truth["cluster"].to_numpy(), clones["cluster"].to_numpy()
    rare = np.bincount(truth)[truth] <= RARE
    sources = library.truth.group_by(clones["cluster"].alias("found")).agg(
        source=pl.col("gene").mode().sort().first()
    )
    named = genes.drop_nulls("gene").join(sources, left_on="cluster", right_on="found")
    right = named.filter(pl.col("gene").str.split(",").list.contains(pl.col("source")))
    ample = library.truth.group_by("gene").len().filter(pl.col("len") >= 5).join(known, "gene")
    return [
        seed,
        f"{jaccard(truth, found):.3f}",
        f"{jaccard(truth, _told_the_truth(library)):.3f}",
        f"{jaccard(truth[rare], found[rare]):.3f}",
        f"{len(genes):,} / {library.truth['gene'].drop_nulls().n_unique():,}",
        f"{ample['gene'].is_in(right['source'].implode()).mean():.1%}",
        f"{1 - len(right) / len(named):.1%}",
        f"{cost.seconds:.0f}",
        cost.peak_bytes >> 20,
    ]


def _told_the_truth(library: SimulatedLibrary) -> np.ndarray:
    """About the best that is possible: each clone's likeliest gene, given every gene's sequence and
    abundance and the error rates. A gene's oligos may all lie beyond its shorter clones."""
    bound = call_fingerprints(library.signals.drop("clone").to_numpy())
    rates = np.nanmean(bound, axis=0)
    yes, no = np.nan_to_num([bound / rates, (1 - bound) / (1 - rates)], nan=1)
    evidence = np.log((0.8 * yes + 0.2 * no) / (0.012 * yes + 0.988 * no))
    lengths = LibrarySpec().insert * np.exp(0.42 * norm.ppf((np.arange(8) + 0.5) / 8))
    oligos, sequences = pl.Series(library.signals.columns[1:]), library.transcripts["sequence"]
    prints = [predict_fingerprints(sequences.str.tail(int(n)), oligos) for n in lengths]
    sizes = np.bincount(library.truth["cluster"], minlength=len(sequences) + 1).astype("f4")
    labels = []
    for part in np.array_split(evidence, 50):
        fits = sum(np.exp(np.minimum(part @ one.T - 30, 70)) for one in prints) / len(prints)
        fits = np.c_[np.full(len(part), np.exp(-30), "f4"), fits] * sizes
        labels.append(fits.argmax(axis=1) * (fits.max(axis=1) > 0.45 * fits.sum(axis=1)))
    return np.concatenate(labels)


def _beside_peers() -> Iterator[list[object]]:
    from scipy.cluster.hierarchy import fcluster, linkage

    for name, spec in CONDITIONS.items():
        library = simulate_library(spec, 1)
        truth = library.truth["cluster"].to_numpy()
        bound = call_fingerprints(library.signals.drop("clone").to_numpy())
        filled = np.nan_to_num(bound).astype(float)
        tree = linkage(filled, "average", "correlation")
        cuts = (fcluster(tree, height, "distance") for height in np.arange(0.3, 1, 0.02))
        scores = (
            jaccard(truth, cluster_clones(bound).labels),
            max(jaccard(truth, labels) for labels in cuts),
            jaccard(truth, run_method(filled, ClusterSettings(method="click")).labels),
        )
        yield [name, *(f"{score:.2f}" for score in scores)]
