"""A table that says which gene each probe measures."""

from pathlib import Path

import polars as pl

from spotwise.formats.text.table import read_table

_PROBE = ("probe", "probe_id", "probe_set_id", "probe_name", "id_ref", "id")
_GENE = ("gene", "gene_symbol", "symbol", "orf", "gene_id", "entrez_gene_id", "gene_name", "name")


def read_probes(path: Path) -> pl.DataFrame:
    """`probe gene`, a row for each gene of each probe. Probes with no gene are left out."""
    table = read_table(path, required=[_PROBE, _GENE])
    genes = table.text(_GENE).str.replace_all(r"///|[;|]", "\t").str.split("\t")
    return (
        pl.DataFrame({"probe": table.text(_PROBE), "gene": genes})
        .explode("gene")
        .with_columns(pl.col("gene").str.strip_chars())
        .filter(pl.col("probe").is_not_null(), ~pl.col("gene").str.contains(r"^(-*|NA|#?N/A)$"))
    )
