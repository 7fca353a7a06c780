"""The classic partitioning methods: against scikit-learn and MiniSom, and on public matrices."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.measure import SPOTWISE, Options, print_table, race, run_process
from spotwise.cluster.genes import cluster_genes
from spotwise.cluster.objective import Objective
from spotwise.cluster.som import fit_map
from spotwise.formats.matrices.matrix import read_matrix
from spotwise.model import Floats
from spotwise.settings.cluster import NEED_K, ClusterSettings

METHODS = ("kmeans", "greedy_kmeans", "som", "herwig", "cast", "hcs", "click")
K = 30
CHO_GENES = 826

_OURS = """
import sys, numpy as np
from spotwise.cluster.kmeans import partition
from spotwise.settings.cluster import ClusterSettings
settings = ClusterSettings(method="kmeans", k=30)
np.save(sys.argv[2], partition(np.load(sys.argv[1]), settings).labels)
"""
_PEER = """
import sys, numpy as np
from sklearn.cluster import KMeans
np.save(sys.argv[2], KMeans(30, n_init=10, random_state=0).fit_predict(np.load(sys.argv[1])))
"""


def run(options: Options) -> None:
    gasch = options.data / "matrices/gasch2000/matrix.tsv.gz"
    if not gasch.exists():
        print(f"\npartitions: skipped, since {gasch} is absent")
        return
    objective = Objective.of(read_matrix(gasch).drop("gene").to_numpy(), "pearson")
    print_table(
        f"Lloyd on Gasch's standardised genes, k = {K}, 10 starts, whole process",
        ("program", "seconds", "sum of squares"),
        _lloyd(objective.points, options.repeats),
    )
    print_table(
        "A 5 x 6 map of Gasch's standardised genes, training alone",
        ("program", "seconds", "quantisation error"),
        _maps(objective),
    )
    print_table("`spotwise cluster` on Gasch", ("method", "seconds", "MB"), _commands(gasch))
    print_table(
        f"Cho's {CHO_GENES} most variable genes; k = {K} where one is needed",
        ("method", "clusters", "genes", "homogeneity", "worst", "separation", "worst"),
        _cho(options.data / "matrices/cho1998/full_sgd.txt.gz"),
    )


def _lloyd(points: Floats, repeats: int) -> Iterator[tuple[str, ...]]:
    with TemporaryDirectory() as folder:
        source, *results = (Path(folder, f"{name}.npy") for name in ("points", "ours", "peer"))
        np.save(source, points)
        scripts = zip((_OURS, _PEER), results, strict=True)
        times = race([[sys.executable, "-c", code, source, out] for code, out in scripts], repeats)
        for name, seconds, path in zip(("spotwise", "scikit-learn"), times, results, strict=True):
            labels = np.load(path)
            clusters = (points[labels == label] for label in np.unique(labels))
            cost = sum(rows.var(axis=0).sum() * len(rows) for rows in clusters)
            yield name, f"{seconds:.2f}", f"{cost:.1f}"


def _maps(objective: Objective) -> Iterator[tuple[str, ...]]:
    """MiniSom gets ever more steps, until it is as close to the genes."""
    from minisom import MiniSom

    def error(nodes: Floats) -> float:
        return float(np.sqrt(objective.costs(nodes).min(axis=0).clip(0)).mean())

    settings = ClusterSettings(method="som", k=K)
    fit_map(objective, settings)  # loads the compiled loop
    start = time.perf_counter()
    nodes = fit_map(objective, settings)
    yield "spotwise", f"{time.perf_counter() - start:.3f}", f"{error(nodes):.4f}"
    for steps in (5_000, 10_000, 20_000, 40_000, 80_000, 160_000):
        # With its default radius and rate it never gets as close.
        peer = MiniSom(5, 6, objective.points.shape[1], sigma=0.5, learning_rate=0.1, random_seed=0)
        start = time.perf_counter()
        peer.random_weights_init(objective.points)
        peer.train(objective.points, steps, random_order=True)
        seconds = time.perf_counter() - start
        reached = error(peer.get_weights().reshape(K, -1))
        yield f"MiniSom, {steps:,} steps", f"{seconds:.3f}", f"{reached:.4f}"
        if reached <= error(nodes):
            break


def _commands(matrix: Path) -> Iterator[tuple[str, ...]]:
    for method in METHODS:
        flags = ["--method", method, *(["--k", str(K)] if method in NEED_K else [])]
        with TemporaryDirectory() as folder:
            # The first run may have to compile.
            for out in ("first", "second"):
                cost = run_process([*SPOTWISE, "cluster", matrix, *flags, "-o", Path(folder, out)])
        yield method, f"{cost.seconds:.1f}", f"{cost.peak_bytes / 1e6:.0f}"


def _cho(path: Path) -> Iterator[tuple[object, ...]]:
    matrix = read_matrix(path)
    values = np.ma.masked_invalid(matrix.drop("gene").to_numpy())
    matrix = matrix[np.sort(np.argsort(-values.var(axis=1).filled(0))[:CHO_GENES])]
    for method in METHODS:
        settings = ClusterSettings(method=method, k=K if method in NEED_K else None)
        quality = cluster_genes(matrix, settings).quality
        overall = quality.row(-1, named=True)
        scores = (
            overall[f"{a}_{b}"] for a in ("homogeneity", "separation") for b in ("average", "worst")
        )
        cells = ("" if score is None else f"{score:.2f}" for score in scores)
        yield method, len(quality) - 1, overall["size"], *cells
