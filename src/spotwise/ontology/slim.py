"""GO slims: group genes by broad biological process, with no clustering."""

import logging

import numpy as np
import polars as pl

from spotwise.errors import SpotwiseError
from spotwise.ontology.annotate import GeneTerms
from spotwise.ontology.graph import resolve_ids
from spotwise.ontology.matching import examples
from spotwise.ontology.measured import BREADTHS, breadths, terms_of

log = logging.getLogger(__name__)

_DEFAULT_SLIM = "goslim_generic"
_TITLES = ("term", "name", "genes")


def slim_terms(known: GeneTerms, ontology: pl.DataFrame, slim: pl.Series | None) -> pl.DataFrame:
    """The processes among the ids of `slim`; else the ontology's generic slim; else broad ones.

    Parameters
    ----------
    known
        Each gene's terms, from `annotate`.
    ontology
        The terms, as `read_go` gives them.
    slim
        The ids of the user's slim, if there is one.
    """
    processes = known.terms.with_columns(breadth=breadths(known)).filter(
        ~pl.col("namespace").is_in(["molecular_function", "cellular_component"]),
        pl.col("name") != pl.col("namespace"),
    )
    if slim is not None:
        ids = slim.to_frame("id").join(resolve_ids(ontology), on="id", how="left")
        if len(lost := ids.filter(pl.col("index").is_null())["id"]):
            log.warning(f"{len(lost):,} slim terms are obsolete or unknown: {examples(lost)}.")
        return processes.join(ids, on="index", how="semi")
    if len(tagged := processes.filter(pl.col("subset").list.contains(_DEFAULT_SLIM))):
        log.info(f"Using the {len(tagged):,} processes of the ontology's {_DEFAULT_SLIM}.")
        return tagged
    log.info(f"The ontology marks no {_DEFAULT_SLIM}, so its broad processes are used.")
    return processes.filter(pl.col("breadth") == BREADTHS.index("broad"))


def group_by_process(
    expression: pl.DataFrame, matches: pl.DataFrame, known: GeneTerms, processes: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`gene term name`, and `term name genes` with each sample's mean, largest process first.

    The rows of one gene are averaged first, so that it counts once.

    Parameters
    ----------
    expression
        `gene`, then a column of log2 values for each sample.
    matches
        From `match_genes`.
    known
        Each gene's terms, from `annotate`.
    processes
        From `slim_terms`.
    """
    samples = expression.columns[1:]
    if clash := [title for title in samples if title in _TITLES]:
        raise SpotwiseError(f"a sample is called `{clash[0]}`, as a result column is; rename it")
    rows = (
        expression.select(name="gene")
        .join(matches, on="name", how="left", maintain_order="left")
        .join(known.genes, on="id", how="left", maintain_order="left")["row"]
    )
    processes = processes.sort("term")
    place, process = terms_of(known, rows)[:, processes["index"].to_numpy()].nonzero()
    if not len(place):
        raise SpotwiseError(
            "no gene belongs to a process of the slim; give one that lists biological processes"
        )
    order = np.lexsort((process, place))
    place, process = place[order], process[order]
    log.info(f"{len(np.unique(place)):,} of {len(rows):,} rows belong to a process.")
    members = processes.select("term", "name")[process]
    values = expression.drop("gene").fill_nan(None)[place]
    profiles = (
        members.with_columns(genes=rows.gather(place))
        .hstack(values)
        .group_by(_TITLES, maintain_order=True)
        .mean()
        .group_by("term", "name")
        .agg(pl.len().alias("genes"), pl.exclude("genes").mean())
        .sort("genes", "term", descending=[True, False])
    )
    genes = expression.select("gene")[place].hstack(members).unique(maintain_order=True)
    return genes, profiles
