"""The Gene Ontology in OBO format."""

from pathlib import Path

import polars as pl

from spotwise.errors import InputError
from spotwise.formats.text.encoding import read_text

_TAGS = r"^\s*(\[|(id|name|namespace|alt_id|is_a|relationship|is_obsolete|replaced_by|subset):)"
_LINKS = ("alt_id", "replaced_by", "is_a", "part_of", "subset")


def read_obo(path: Path) -> pl.DataFrame:
    """Read the terms of an OBO file, gzipped or not.

    A row a term: `term name namespace` (String), `obsolete` (Boolean), and `alt_id replaced_by
    is_a part_of` (lists of ids), and the slims that it is in, `subset`.
    Other relations are not safe to propagate over and are left out.
    """
    line, tag, value = pl.col("line"), pl.col("tag"), pl.col("value")
    tags = (
        pl.scan_lines(read_text(path))
        .with_row_index("number", 1)
        .filter(line.str.contains(_TAGS))
        .with_columns(line.str.strip_chars().str.replace(r"^relationship:\s*part_of\s", "part_of:"))
        .with_columns(stanza=pl.when(line.str.starts_with("[")).then(pl.struct("number", "line")))
        .select(
            pl.col("stanza").forward_fill().struct.unnest(),
            line.str.splitn(":", 2).struct.rename_fields(["tag", "value"]).struct.unnest(),
        )
        .filter(line == "[Term]")
        .with_columns(value.str.strip_chars())
        .with_columns(
            pl.when(tag == "name")
            .then(value.str.replace(r"\s+!.*", "").str.replace_all(r"\\(.)", "$1"))
            .otherwise(value.str.extract(r"^([^\s!{]+)"))
        )
    )
    terms = (
        tags.group_by("number", maintain_order=True)
        .agg(
            value.filter(tag == "id").first().alias("term"),
            *(value.filter(tag == name).first().alias(name) for name in ("name", "namespace")),
            ((tag == "is_obsolete") & (value == "true")).any().alias("obsolete"),
            *(value.filter(tag == name).alias(name) for name in _LINKS),
        )
        .collect()
    )
    _check(terms, path)
    return terms.drop("number").with_columns(
        pl.col("name").fill_null(pl.col("term")), pl.col("namespace").fill_null("unknown")
    )


def _check(terms: pl.DataFrame, path: Path) -> None:
    remedy = "download go-basic.obo from geneontology.org"
    if terms.is_empty():
        raise InputError(path, f"has no [Term], so it is not an ontology in OBO format; {remedy}")
    ids = pl.concat([terms["term"], terms["alt_id"].explode()])
    links = terms.select("number", "is_a").explode("is_a")
    parent = pl.col("is_a")
    orphans = links.filter(parent.str.starts_with("GO:"), ~parent.is_in(ids.implode()))
    for bad, problem in (
        (terms["term"].is_null(), "this term has no id"),
        (~terms["term"].is_first_distinct(), "this term has the id of an earlier one"),
        (
            terms["number"].is_in(orphans["number"].implode()),
            "this term's parent is not in the file, which may be cut short",
        ),
    ):
        if bad.any():
            raise InputError(path, f"{problem}; {remedy}", line=terms["number"].filter(bad)[0])
