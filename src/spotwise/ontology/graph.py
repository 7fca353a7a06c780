"""The GO graph: the current term of each id, and each term's ancestors."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from spotwise.model import Array


def current_terms(ontology: pl.DataFrame) -> pl.DataFrame:
    """The terms that are not obsolete, numbered from 0 in the column `index`.

    Parameters
    ----------
    ontology
        The terms, as `read_go` gives them.
    """
    return ontology.filter(~pl.col("obsolete")).with_row_index()


def resolve_ids(ontology: pl.DataFrame) -> pl.DataFrame:
    """`id index`: the current term of each main id, alternative id and replaced obsolete id.

    Parameters
    ----------
    ontology
        The terms, as `read_go` gives them.
    """
    forwards = pl.concat(
        [
            ontology.select(id="alt_id", to="term").explode("id"),
            ontology.filter("obsolete").select(id="term", to="replaced_by").explode("to"),
        ]
    ).drop_nulls()
    known = [current_terms(ontology).select("index", id="term")]
    # A replacement may itself have been replaced.
    while not known[-1].is_empty():
        forwards = forwards.join(known[-1], on="id", how="anti")
        found = forwards.join(known[-1], left_on="to", right_on="id")
        known.append(found.select("index", "id").unique())
    return pl.concat(known)


def incidence(rows: Array, columns: Array, shape: tuple[int, int]) -> csr_array:
    """A boolean matrix that is true at the given places. Products of these use `or` for sums.

    Parameters
    ----------
    rows, columns
        The places that are true.
    shape
        The matrix's shape.
    """
    return csr_array((np.ones(len(rows), bool), (rows, columns)), shape=shape)


def parent_matrix(terms: pl.DataFrame, ids: pl.DataFrame) -> csr_array:
    """(child, parent), boolean, over is_a and part_of.

    Parameters
    ----------
    terms
        From `current_terms`.
    ids
        From `resolve_ids`.
    """
    edges = (
        terms.select("namespace", child="index", id=pl.concat_list("is_a", "part_of"))
        .explode("id")
        .join(ids, on="id")
        # The full go.obo has part_of links between namespaces, which go-basic leaves out.
        .join(terms, on=["index", "namespace"], how="semi")
    )
    return incidence(edges["child"].to_numpy(), edges["index"].to_numpy(), (len(terms),) * 2)


def propagate(direct: csr_array, terms: pl.DataFrame, ids: pl.DataFrame) -> csr_array:
    """Extend a gene-by-term matrix to every ancestor over is_a and part_of.

    Parameters
    ----------
    direct
        (genes or terms, terms), boolean.
    terms
        From `current_terms`.
    ids
        From `resolve_ids`.
    """
    return with_ancestors(direct, parent_matrix(terms, ids))


def with_ancestors(direct: csr_array, parents: csr_array) -> csr_array:
    """The transitive closure: each row's terms, and all their ancestors.

    Parameters
    ----------
    direct
        (genes or terms, terms), boolean.
    parents
        From `parent_matrix`.
    """
    reached = frontier = direct
    while frontier.nnz:
        frontier = (frontier @ parents) > reached
        reached = reached + frontier
    return reached
