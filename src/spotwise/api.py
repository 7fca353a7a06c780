"""spotwise from Python. Tables are polars frames with the columns of the result files.

These names stay from release to release, unlike those of the modules behind them.
"""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from spotwise.cluster.genes import Clustering, cluster_genes
from spotwise.errors import SpotwiseError
from spotwise.expression.combine import combine_slides
from spotwise.expression.differential import call_changes, call_matrix_changes
from spotwise.expression.experiment import Experiment, model_slides
from spotwise.expression.normalize import normalize_slide
from spotwise.formats.layouts import gal
from spotwise.formats.results import spots
from spotwise.formats.scans import scan
from spotwise.formats.sheets import samples
from spotwise.formats.text import output
from spotwise.image.extract import extract
from spotwise.model import Layout, Scan, Slide
from spotwise.ontology.enrichment import enrich_clusters
from spotwise.settings.cluster import ClusterSettings
from spotwise.settings.expression import BetweenSettings, NormalizeSettings
from spotwise.settings.image import GridSettings, ScanSettings, SegmentSettings
from spotwise.settings.model import CombineSettings
from spotwise.settings.ontology import EnrichSettings
from spotwise.settings.tables import MatrixSettings, TableSettings
from spotwise.steps import go_files
from spotwise.steps.matrix import read_log2
from spotwise.steps.measured import read_imported

__all__ = [
    "BetweenSettings",
    "ClusterSettings",
    "Clustering",
    "CombineSettings",
    "EnrichSettings",
    "Experiment",
    "GridSettings",
    "Layout",
    "MatrixSettings",
    "NormalizeSettings",
    "Scan",
    "ScanSettings",
    "SegmentSettings",
    "Slide",
    "SpotwiseError",
    "TableSettings",
    "call_changes",
    "call_matrix_changes",
    "cluster_genes",
    "combine_slides",
    "enrich_clusters",
    "extract",
    "import_spots",
    "model_slides",
    "normalize_slide",
    "read_gal",
    "read_go",
    "read_matrix",
    "read_samples",
    "read_scan",
    "read_spots",
    "write_tsv",
]

File = str | Path


def read_scan(*files: File, dyes: Sequence[str] | None = None) -> Scan:
    """One slide, from one file or from a file a channel."""
    return scan.read_scan(list(map(Path, files)), dyes=dyes)


def read_gal(file: File) -> Layout:
    return gal.read_gal(Path(file))


def read_samples(file: File, root: File = ".") -> tuple[Slide, ...]:
    """A sample sheet or targets file, whose paths start from `root`."""
    return samples.read_samples(Path(file), Path(root))


def read_spots(file: File) -> pl.DataFrame:
    """A spots.tsv or normalized.tsv."""
    return spots.read_spots(Path(file))


def import_spots(
    *files: File, layout: File | None = None, settings: TableSettings | None = None
) -> pl.DataFrame:
    """One slide, from another program's table."""
    given = Path(layout) if layout else None
    return read_imported(list(map(Path, files)), settings or TableSettings(), given)


def read_matrix(
    file: File, settings: MatrixSettings | None = None, between: BetweenSettings | None = None
) -> pl.DataFrame:
    """`gene`, and a column of log2 values for each sample, matched as `between` says."""
    return read_log2(Path(file), settings or MatrixSettings(), between)


def read_go(
    ontology: File | None, annotations: File, *, taxon: int | None = None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The terms and the annotations. GMT gene sets need no ontology."""
    return go_files.read_go(Path(ontology) if ontology else None, Path(annotations), taxon)


def write_tsv(table: pl.DataFrame, file: File) -> None:
    output.write_tsv(table, Path(file))
