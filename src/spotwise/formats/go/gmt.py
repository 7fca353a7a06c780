"""Gene sets in GMT format: a line a set, with its name, a description and its genes."""

import re
from pathlib import Path

import polars as pl

from spotwise.errors import InputError
from spotwise.formats.text.header import extent

_GO_ID = r"(?i)GO:\d{7}"


def is_gmt(head: bytes, path: Path) -> bool:
    """Sets have their own names and differ in size. Where they do not, the suffix decides."""
    rows = [line.split("\t") for line in head.decode(errors="ignore").split("\n")[:500]]
    rows = [cells for cells in rows if extent(cells) > 2]
    if not rows or any(re.search(_GO_ID, "\t".join(cells[2:])) for cells in rows):
        return False
    if ".gmt" in map(str.lower, path.suffixes):
        return True
    terms = [term for cells in rows for term in set(re.findall(_GO_ID, "\t".join(cells[:2])))]
    distinct = len({cells[0] for cells in rows}) == len(rows) and len(set(terms)) == len(terms)
    return distinct and len(set(map(extent, rows))) > (2 if terms else 1)


def parse_gmt(text: bytes, path: Path) -> pl.DataFrame:
    """`id term negated`. A set is a GO term if its name or description holds a GO id."""
    cells = pl.col("line").str.split("\t").list.eval(pl.element().str.strip_chars(' "\u00a0'))
    sets = (
        pl.scan_lines(text)
        .with_row_index("number", 1)
        .select(
            "number",
            name=cells.list.first(),
            go=cells.list.head(2).list.join(" ").str.extract(_GO_ID, 0).str.to_uppercase(),
            id=cells.list.slice(2).list.filter(pl.element() != "").list.unique(maintain_order=True),
        )
        .filter(pl.col("id").list.len() > 0, ~pl.col("name").str.starts_with("#"))
        .collect()
    )
    if sets.is_empty():
        raise InputError(path, "has no gene set; a GMT line is a name, a description and genes")
    if len(bad := sets.filter((pl.col("name") == "") | ~pl.col("name").is_first_distinct())):
        problem = "this set has no name or that of an earlier one; give each set its own"
        raise InputError(path, problem, line=bad["number"][0])
    return sets.select("id", term=pl.coalesce("go", "name"), negated=False).explode("id")
