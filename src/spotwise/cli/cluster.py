"""`spotwise cluster`."""

from functools import partial
from operator import call
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.cluster.distances import BY_LEVEL
from spotwise.cluster.genes import cluster_genes
from spotwise.errors import InputError, SpotwiseError
from spotwise.formats.results.treeview import viewer_files, write_viewer_files
from spotwise.formats.text.output import refuse_overwrite, write_tsv
from spotwise.settings.cluster import ClusterSettings
from spotwise.settings.expression import BetweenSettings
from spotwise.settings.tables import MatrixSettings
from spotwise.steps.matrix import Exact, read_values
from spotwise.threads import in_threads


def cluster(
    matrix: Path,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    exact: Exact = False,
    allow_few: Annotated[bool, Parameter(negative=())] = False,
    settings: Annotated[ClusterSettings | None, Parameter(name="*")] = None,
    values: Annotated[MatrixSettings | None, Parameter(name="*")] = None,
    between: Annotated[BetweenSettings | None, Parameter(name="*")] = None,
) -> None:
    """Cluster the genes or samples of a matrix.

    Example: `spotwise cluster expression.tsv --method kmeans --k 6 -o clusters`

    Parameters
    ----------
    matrix
        Genes by samples, in any form that `spotwise import-matrix` reads.
    output
        The folder for `clusters.tsv`, `quality.tsv`, `heatmap.tsv` and `treeview/`.
    allow_few
        With fewer than three samples, as when slides have failed, write that nothing is clustered.
    """
    paths = [output / name for name in ("heatmap.tsv", "quality.tsv", "clusters.tsv")]
    folder, settings = output / "treeview", settings or ClusterSettings()
    refuse_overwrite([output, *paths, *viewer_files(folder)], [matrix])
    expression = read_values(matrix, values, between, exact=exact)
    try:
        result = cluster_genes(expression, settings, allow_few=allow_few)
    except SpotwiseError as error:
        raise InputError(matrix, str(error)) from None
    trees = result.gene_tree, result.sample_tree
    scaled = settings.distance in BY_LEVEL or settings.linkage == "ward"
    for_viewers = partial(
        write_viewer_files, expression, result.clusters, result.order, trees, folder, scaled=scaled
    )
    tables = (result.heatmap, result.quality, result.clusters)
    writes = [partial(write_tsv, *pair) for pair in zip(tables, paths, strict=True)]
    in_threads(call, [for_viewers, *writes])
