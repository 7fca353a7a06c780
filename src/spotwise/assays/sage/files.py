"""Tables of SAGE tags and their counts."""

import re
from itertools import islice
from pathlib import Path

import polars as pl

from spotwise.formats.text.encoding import read_text
from spotwise.formats.text.header import title_key
from spotwise.formats.text.table import Table, read_table

_TAG = ("tag", "tag_sequence", "tags", "tag_seq", "sequence", "id_ref")
_COUNT = ("count", "counts", "count_raw", "raw_count", "tag_count", "frequency", "freq")
_NOT_LIBRARY = r"total|sum|tpm|cpm|percent|rank|(entrez|gene|unigene|locus)(link|id|geneid)?|id|"
_BASES = r"(?i)^[ACGTN]{9,}$"
_UNTITLED = rb'(?i)\s*"?[ACGTN]{9,}"?([\t,; ]) *"?\d+"?\s*$'


def library_name(path: Path) -> str:
    return path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem


def read_tag_counts(path: Path) -> pl.DataFrame:
    """`tag` in capitals, then a column of counts for each library. A lone one takes the file's
    name. A file of tags and counts alone needs no titles."""
    table = _table(path)
    table = table.without_totals(table.text(_TAG).name)
    if table.frame.is_empty():
        raise table.error("there are no tags below the titles")
    tags = table.text(_TAG)
    table.refuse(
        ~tags.str.contains(_BASES).fill_null(False), tags, "is not a tag of 9 bases or more"
    )
    length = tags.str.len_bytes()
    table.refuse(length != length.median(), tags, "is not as long as the other tags")
    columns = _libraries(table)
    names = [library_name(path)] if len(columns) == 1 else columns
    counts = [
        _counts(table, column, len(columns) > 1).alias(n)
        for column, n in zip(columns, names, strict=True)
    ]
    if "tag" in names:
        raise table.error("a library cannot be named `tag`; rename the file")
    return pl.DataFrame([tags.str.to_uppercase().alias("tag"), *counts])


def _table(path: Path) -> Table:
    text = read_text(path)
    lines = (line[0] for line in islice(re.finditer(rb"(?m)^[^#\n].*", text), 1))
    if untitled := re.match(_UNTITLED, next(lines, b"")):
        mark = untitled[1].replace(b" ", b"\t")
        body = re.sub(rb"(?<=\w) +(?=\d)", b"\t", re.sub(rb"(?m)^#.*", b"", text))
        return read_table(path, required=[_TAG], text=b"tag%bcount\n%b" % (mark, body), skipped=-1)
    return read_table(path, required=[_TAG], text=text, comments=True)


def _libraries(table: Table) -> list[str]:
    if column := table.find(_COUNT):
        return [column]
    columns = [
        cells.name
        for cells, title in zip(table.frame, table.titles, strict=True)
        if not re.fullmatch(_NOT_LIBRARY, title_key(title))
        and cells.str.contains(r"^[-+]?\d[\d., ]*([eE][-+]?\d+)?$|^(-|NA)$").sum() * 2
        > cells.count()
    ]
    if not columns:
        raise table.error("there is no column of counts; title it `count`, or with its library")
    return columns


def _counts(table: Table, column: str, several: bool) -> pl.Series:
    """In a table of several libraries, an empty cell, `-` or `NA` is a tag that was not seen."""
    cells = table.text(column)
    grouped = cells.str.contains(r"^[1-9]\d*\.\d00$")
    table.refuse(grouped, cells, "could be a decimal or thousands; write counts as plain digits")
    counts = table.integers(column, optional=True)
    unseen = cells.is_in(["-", "NA"]).fill_null(True) & several
    table.refuse((counts < 0).fill_null(~unseen), cells, "is not a count")
    # Real counts run 1, 2, 3 at the low end, and scaled ones in larger steps.
    lowest = counts.filter(counts > 0).unique().sort()[:4]
    if len(lowest) == 4 and (lowest.diff().fill_null(lowest) > 1).all() and len(counts) >= 200:
        raise table.error(
            f"`{column}` starts {', '.join(map(str, lowest))}, so it is scaled, as to tags "
            "per million; give raw counts, since the tests rest on how many tags were read"
        )
    return counts.fill_null(0).cast(pl.Int64)
