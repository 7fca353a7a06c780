"""Temporary projects, for the benchmarks that go through the workflow."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import SPOTWISE, run_process
from benchmarks.slides import slide_folder

_MATRIX = """
import numpy as np, polars as pl, sys
random = np.random.default_rng(0)
values = random.normal(size=(40, 80))[random.integers(40, size=50_000)]
frame = pl.DataFrame(values + random.normal(size=values.shape)).with_row_index("gene")
frame.with_columns(pl.format("g{}", "gene")).write_csv(sys.argv[1], float_precision=3)
"""


@contextmanager
def of_slides(spots: int, count: int, *, samples: int, distinct: int = 1) -> Iterator[Path]:
    """`count` slides, which share `distinct` simulated scans."""
    with _project("layout: layout.gal") as folder:
        for seed in range(distinct):
            with slide_folder(spots, seed=100 + seed) as slide:
                shutil.copy(slide / "layout.gal", folder)
                for number in range(seed, count, distinct):
                    os.link(slide / "scan.tif", folder / f"s{number}.tif")
        rows = (f"s{number}.tif\tpool\tsample{number % samples}\n" for number in range(count))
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
