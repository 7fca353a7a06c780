"""`spotwise enrich`."""

from pathlib import Path
from typing import Annotated

import polars as pl
from cyclopts import Parameter

from spotwise.formats.go.probes import read_probes
from spotwise.formats.go.versions import file_version
from spotwise.formats.results.clusters import read_clusters_or_changes
from spotwise.formats.text.output import refuse_overwrite, write_tsv
from spotwise.ontology.changes import up_and_down
from spotwise.ontology.enrichment import enrich_matched
from spotwise.ontology.matching import match_summary
from spotwise.ontology.measured import look_up
from spotwise.ontology.redundancy import name_clusters
from spotwise.settings.ontology import EnrichSettings
from spotwise.steps.go_files import read_go
from spotwise.steps.matrix import Exact


def enrich(
    clusters: Path,
    /,
    *,
    ontology: Path | None = None,
    annotations: Path,
    probes: Path | None = None,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    exact: Exact = False,
    names: Path | None = None,
    summary: Path | None = None,
    settings: Annotated[EnrichSettings | None, Parameter(name="*")] = None,
) -> None:
    """Test clusters for enriched GO terms.

    Example: `spotwise enrich clusters.tsv --ontology go-basic.obo --annotations sgd.gaf.gz
    -o terms.tsv`

    Parameters
    ----------
    clusters
        A table of `gene` and `cluster`. Its annotated genes are the background, cluster 0 too.
        Or a table from `spotwise differential`, whose `up` and `down` lists are tested.
    ontology
        The Gene Ontology as an OBO file, gzipped or not. GMT gene sets need none.
    annotations
        GAF, gene2go, GMT or a table of genes and GO ids, gzipped or not.
    probes
        A table of `probe` and `gene`, if the names are those of probes.
    output
        The table of terms to write.
    names
        A table to write with a short name for each cluster.
    summary
        A table to write with the files' versions and the genes lost at each step.
    """
    refuse_overwrite([output, names, summary], [clusters, ontology, annotations, probes])
    settings = settings or EnrichSettings()
    genes = read_clusters_or_changes(clusters, exact=exact)
    if "cluster" not in genes:
        genes = up_and_down(genes, settings.significance)
    graph, rows = read_go(ontology, annotations, settings.taxon)
    lookup = look_up(genes["gene"], graph, rows, settings, read_probes(probes) if probes else None)
    terms = enrich_matched(genes, lookup, settings)
    write_tsv(terms, output)
    if names:
        write_tsv(name_clusters(genes, terms, settings.significance), names)
    if summary:
        files = {"ontology": ontology, "annotations": annotations, "probes": probes}
        items = {item: file_version(path) for item, path in files.items() if path}
        items |= match_summary(lookup.matches) | lookup.known.summary
        write_tsv(pl.DataFrame({"item": list(items), "value": list(items.values())}), summary)
