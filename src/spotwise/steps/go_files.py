"""The GO files of `spotwise enrich` and `spotwise slim`."""

import logging
from pathlib import Path

import polars as pl

from spotwise.errors import InputError
from spotwise.formats.go.annotations import read_annotations
from spotwise.formats.go.obo import read_obo

log = logging.getLogger(__name__)


def read_go(
    ontology: Path | None, annotations: Path, taxon: int | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The terms and the annotations. A gene set that is no GO term is a term with no parents."""
    rows = read_annotations(annotations, taxon)
    term, is_go = pl.col("term"), pl.col("term").str.contains(r"^GO:\d{7}$")
    cited = rows.select(term.unique(maintain_order=True))
    links = ("alt_id", "replaced_by", "is_a", "part_of", "subset")
    sets = cited.filter(~is_go).with_columns(
        name=term,
        namespace=pl.lit("gene_set"),
        obsolete=False,
        **dict.fromkeys(links, pl.lit([], pl.List(pl.String))),
    )
    if ontology is not None:
        if len(sets) == len(cited):
            log.warning(f"{ontology} is not used, since no set of {annotations} names a GO term.")
        return pl.concat([read_obo(ontology), sets], how="diagonal"), rows
    if len(sets) < len(cited):
        raise InputError(annotations, "names GO terms, so give `--ontology go-basic.obo` too")
    return sets, rows
