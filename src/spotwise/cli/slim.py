"""`spotwise slim`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.formats.go.probes import read_probes
from spotwise.formats.go.slim import read_slim
from spotwise.formats.text.output import refuse_overwrite, write_tsv
from spotwise.ontology.measured import look_up
from spotwise.ontology.slim import group_by_process, slim_terms
from spotwise.settings.expression import BetweenSettings
from spotwise.settings.ontology import AnnotationSettings
from spotwise.settings.tables import MatrixSettings
from spotwise.steps.go_files import read_go
from spotwise.steps.matrix import Exact, read_values


def slim(
    expression: Path,
    /,
    *,
    ontology: Path,
    annotations: Path,
    probes: Path | None = None,
    slim: Path | None = None,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    exact: Exact = False,
    values: Annotated[MatrixSettings | None, Parameter(name="*")] = None,
    between: Annotated[BetweenSettings | None, Parameter(name="*")] = None,
    settings: Annotated[AnnotationSettings | None, Parameter(name="*")] = None,
) -> None:
    """Group genes by broad GO process, with each one's mean profile.

    Example: `spotwise slim expression.tsv --ontology go-basic.obo --annotations sgd.gaf.gz
    -o processes`

    Parameters
    ----------
    expression
        Genes by samples, in any form that `spotwise import-matrix` reads.
    ontology
        The whole Gene Ontology as an OBO file, gzipped or not.
    annotations
        The organism's annotations, as for `spotwise enrich`.
    probes
        A table of `probe` and `gene`, if the names are those of probes.
    slim
        The processes: a slim's OBO file or a list of GO ids. By default, the generic slim.
    output
        The folder for `genes.tsv` and `profiles.tsv`.
    """
    paths = output / "genes.tsv", output / "profiles.tsv"
    refuse_overwrite([output, *paths], [expression, ontology, annotations, probes, slim])
    matrix = read_values(expression, values, between, exact=exact)
    settings = settings or AnnotationSettings()
    graph, rows = read_go(ontology, annotations, settings.taxon)
    lookup = look_up(matrix["gene"], graph, rows, settings, read_probes(probes) if probes else None)
    processes = slim_terms(lookup.known, graph, read_slim(slim) if slim else None)
    tables = group_by_process(matrix, lookup.matches, lookup.known, processes)
    for table, path in zip(tables, paths, strict=True):
        write_tsv(table, path)
