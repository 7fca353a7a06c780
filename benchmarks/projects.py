"""Temporary projects, for the benchmarks that go through the workflow."""

import os
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from benchmarks.measure import SPOTWISE, run_process

_MATRIX = """
import numpy as np, polars as pl, sys
random = np.random.default_rng(0)
values = random.normal(size=(40, 80))[random.integers(40, size=50_000)]
frame = pl.DataFrame(values + random.normal(size=values.shape)).with_row_index("gene")
frame.with_columns(pl.format("g{}", "gene")).write_csv(sys.argv[1], float_precision=3)
"""


@contextmanager
def of_slides(spots: int, count: int) -> Iterator[Path]:
    """Simulated slides of one print. Each sample has two, and so a contrast.

    The scans are kept in the temporary folder for later benchmarks.
    """
    kept = Path(gettempdir(), f"spotwise-benchmarks-{os.getuid()}", str(spots))
    simulate = [sys.executable, "-m", "benchmarks.experiments", kept, str(spots), str(count)]
    with chdir(Path(__file__).parents[1]):
        run_process(simulate)
    with _project("layout: layout.gal\nreference: pool") as folder:
        for name in ["layout.gal", *(f"s{number}.tif" for number in range(count))]:
            os.link(kept / name, folder / name)
        rows = (f"s{number}.tif\tpool\tsample{number // 2}\n" for number in range(count))
        (folder / "config/samples.tsv").write_text("file\tcy3\tcy5\n" + "".join(rows))
        yield folder


@contextmanager
def of_gasch(data: Path) -> Iterator[Path]:
    """The stress data of Gasch et al. 2000, with the whole Gene Ontology."""
    go = data / "go/yeast-2019"
    files = f"ontology: {next(go.glob('*.obo*'))}, annotations: {next(go.glob('*.tsv*'))}"
    with _project(f"matrix: {data}/matrices/gasch2000/matrix.tsv.gz\ngo: {{{files}}}") as folder:
        yield folder


@contextmanager
def of_large_matrix(config: str = "") -> Iterator[Path]:
    """50,000 simulated genes by 80 samples."""
    with _project(f"matrix: matrix.csv\n{config}") as folder:
        run_process([sys.executable, "-c", _MATRIX, folder / "matrix.csv"])
        yield folder


@contextmanager
def of_assay(name: str) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        run_process([*SPOTWISE, "simulate", folder, "--assay", name, "--seed", "100"])
        yield Path(folder)


@contextmanager
def _project(config: str) -> Iterator[Path]:
    with TemporaryDirectory() as name:
        Path(name, "config").mkdir()
        Path(name, "config/config.yaml").write_text(config)
        yield Path(name)
