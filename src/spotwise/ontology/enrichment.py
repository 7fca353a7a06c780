"""Over-representation of GO terms in clusters, against the genes that were measured."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from spotwise import fdr
from spotwise.errors import SpotwiseError
from spotwise.model import Floats
from spotwise.ontology.annotate import GeneTerms
from spotwise.ontology.graph import climb, parent_matrix, resolve_ids
from spotwise.ontology.measured import BREADTHS, Lookup, breadths, look_up, terms_of
from spotwise.ontology.redundancy import representatives
from spotwise.ontology.scoring import Scorer, classic, elim, parent_child, smallest_by_chance
from spotwise.ontology.statistics import against_null
from spotwise.settings.ontology import EnrichSettings

log = logging.getLogger(__name__)

SCHEMA = {
    "cluster": pl.Int64,
    "term": pl.String,
    "name": pl.String,
    "namespace": pl.String,
    "breadth": pl.String,
    "count": pl.Int64,
    "cluster_size": pl.Int64,
    "term_size": pl.Int64,
    "background_size": pl.Int64,
    "fold": pl.Float64,
    "p_value": pl.Float64,
    "q_value": pl.Float64,
    "genes": pl.String,
    "representative": pl.String,
}


def enrich_clusters(
    clusters: pl.DataFrame,
    ontology: pl.DataFrame,
    annotations: pl.DataFrame,
    settings: EnrichSettings | None = None,
) -> pl.DataFrame:
    """Test each cluster for every term that has a measured gene. The result has `SCHEMA`.

    `clusters` is `gene cluster`. All its genes are the background, those of cluster 0 and those
    with no terms too. `ontology` and `annotations` are as `read_obo` and `read_annotations` give.
    """
    settings = settings or EnrichSettings()
    lookup = look_up(clusters["gene"], ontology, annotations, settings)
    return enrich_matched(clusters, lookup, settings)


def enrich_matched(
    clusters: pl.DataFrame, lookup: Lookup, settings: EnrichSettings
) -> pl.DataFrame:
    """As `enrich_clusters`, for genes that have been looked up."""
    known = lookup.known
    measured = (
        clusters.select("cluster", name="gene")
        .join(lookup.matches, on="name", maintain_order="left")
        .join(known.genes, on="id", how="left", maintain_order="left")
        .rename({"identity": "gene"})
    )
    background = measured.unique("gene", maintain_order=True)
    if repeats := len(measured) - len(background):
        log.info(f"{repeats:,} rows repeat a gene, which counts once.")
    tests = _tests(known, lookup.ontology, background["row"], settings)
    log.info(
        f"The background is {len(background):,} genes, {background['row'].count():,} of them with "
        f"terms; {len(tests.terms):,} terms are tested in each cluster."
    )
    clustered = (
        measured.filter(pl.col("cluster").cast(pl.String) != "0")
        .unique(["cluster", "gene"], keep="first", maintain_order=True)
        .join(background.select("gene").with_row_index("place"), on="gene", maintain_order="left")
    )
    schema = SCHEMA | {"cluster": clusters["cluster"].dtype}
    if clustered.is_empty():
        log.info("No gene is in a cluster, so the table is empty.")
        return pl.DataFrame(schema=schema)
    return pl.concat(
        _test_cluster(genes, tests, settings)
        for genes in clustered.sort("cluster", maintain_order=True).partition_by("cluster")
    ).select(pl.col(name).cast(kind) for name, kind in schema.items())


@dataclass(frozen=True)
class _Tests:
    terms: pl.DataFrame
    member: csr_array
    """(measured gene, tested term)."""
    score: Scorer
    by_chance: Callable[[int], Floats]
    """The best p-values of random clusters of a size."""


def _tests(
    known: GeneTerms, ontology: pl.DataFrame, rows: pl.Series, settings: EnrichSettings
) -> _Tests:
    """Terms are chosen without a look at the clusters, so the correction need cover no others."""
    measured = terms_of(known, rows)
    sizes, breadth = measured.sum(axis=0), breadths(known)
    low, high = BREADTHS.index(settings.min_breadth), BREADTHS.index(settings.max_breadth)
    if low > high:
        raise SpotwiseError("min_breadth is broader than max_breadth; exchange them")
    tested = np.flatnonzero((sizes > 0) & (breadth >= low) & (breadth <= high))
    member = measured[:, tested]
    if settings.test == "classic":
        score = classic(member)
    else:
        parents = parent_matrix(known.terms, resolve_ids(ontology))
        if settings.test == "elim":
            score = elim(member, climb(parents[tested], parents)[:, tested])
        else:
            score = parent_child(member, measured @ parents[tested].T)
    terms = known.terms.select(
        "term", "name", "namespace", breadth=np.array(BREADTHS)[breadth], term_size=sizes
    )

    @cache
    def by_chance(size: int) -> Floats:
        return smallest_by_chance(score, size, len(rows), settings.permutations, settings.seed)

    return _Tests(terms[tested], member, score, by_chance)


def _test_cluster(genes: pl.DataFrame, tests: _Tests, settings: EnrichSettings) -> pl.DataFrame:
    places, background_size = genes["place"].to_numpy(), tests.member.shape[0]
    p_values = tests.score(places)
    if settings.correction == "bh":
        q_values = fdr.q_values(p_values)
    elif settings.correction == "bonferroni":
        q_values = np.minimum(p_values * len(p_values), 1)
    else:
        q_values = against_null(p_values, tests.by_chance(len(places)))
    hits = tests.member[places].T.tocsr()
    rows = (
        tests.terms.with_row_index()
        .with_columns(count=np.diff(hits.indptr), p_value=p_values, q_value=q_values)
        .filter(pl.col("count") > 0, pl.col("q_value") <= settings.max_q_value)
        .sort("p_value", "term_size", "term")
    )
    hits = hits[rows["index"].to_numpy()]
    term, gene = hits.nonzero()
    members = (
        pl.DataFrame({"term": term, "name": genes["name"].gather(gene)})
        .group_by("term", maintain_order=True)
        .agg(pl.col("name").str.join(","))
    )
    leaders = np.arange(len(rows))
    significant = int((rows["q_value"] <= settings.significance).sum())
    leaders[:significant] = representatives(hits[:significant])
    return rows.with_columns(
        cluster=pl.lit(genes["cluster"][0]),
        cluster_size=len(places),
        background_size=background_size,
        fold=pl.col("count") / len(places) / (pl.col("term_size") / background_size),
        genes=members["name"],
        representative=rows["term"].gather(leaders),
    )
