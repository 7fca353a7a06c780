"""Gene-by-sample matrices as text."""

import logging
import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import polars as pl

from spotwise.errors import InputError
from spotwise.formats.columns import mostly_numbers
from spotwise.formats.encoding import read_text
from spotwise.formats.geo import is_geo, read_geo, value_notes
from spotwise.formats.header import title_key
from spotwise.formats.text import Table, read_table

log = logging.getLogger(__name__)

_ID_TITLES = {"gene", "geneid", "id", "idref", "orf", "yorf", "uniqid", "probe", "probeid"}
_NOT_SAMPLES = {"gweight", "gorder", "gid", "name", "description", "cluster", "group", "class"}
_NOT_SAMPLES |= {"entrez", "entrezid", "entrezgene", "entrezgeneid", "locuslink", "cloneid"}
_NOT_SAMPLES |= {"chr", "chromosome", "position", "start", "end", "block", "row", "column"}
_NOT_GENES = ["EWEIGHT", "EORDER", "AID"]
_ORANGE = (r"^(continuous|discrete|string|[cds])$", r"^(class|meta|ignore|weight)$")
_DATE = r"(?i)^(\d{4}-\d\d-\d\d|\d\d?-(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))\b"
_LOG_BASE = r"(?i)(?<![a-z])log(?:arithm)?[ _(]{0,2}(?:base[ _]?)?(2|10)(?!\d)"


def read_matrix(
    path: Path, *, platform: str | None = None, refuse_log10: bool = False
) -> pl.DataFrame:
    """`gene` (String, may repeat), then a Float64 column a sample, null where a value is missing.

    Columns of text, such as gene names, are left out, and so are the weights of a PCL file.
    `refuse_log10` is for a caller that would take any logs to be log2.
    """
    text = read_text(path)
    if is_geo(text):
        if refuse_log10:
            _refuse_log10(value_notes(text), path)
        return read_geo(text, path, platform)
    if re.match(rb"NODE(1X|ID)\t", text):
        raise InputError(path, "this is a TreeView tree; the values are in the CDT file beside it")
    table = _without_header_rows(read_table(path, text=text))
    del text
    table = table.without_totals(table.frame.columns[0])
    ids, others = _ids_and_others(table)
    table = table.without_totals(ids)
    if table.frame.is_empty():
        raise table.error("there are no genes below the titles")
    titles = dict(zip(table.frame.columns, table.titles, strict=True))
    # In PCL and CDT files, all that stands before GWEIGHT is annotation.
    keys = list(map(title_key, others))
    others = others[keys.index("gweight") :] if "gweight" in keys[:-1] else others
    samples = [name for name in others if _is_sample(table.frame[name])]
    if not samples:
        raise table.error(
            "there is no column of numbers; a matrix has gene ids first, then a column a sample"
        )
    _check_titles(table, titles[ids], [titles[name] for name in samples])
    if refuse_log10:
        _refuse_log10(" ".join(samples), path)
    taken = {ids, *samples}
    if skipped := [name for name in titles if name not in taken]:
        log.info("%s: not read as samples: %s", path, ", ".join(skipped))
    genes = table.frame[ids]
    table.refuse(genes.is_null(), genes, "names no gene; give every row an id")
    # Repeated titles are replicates, so columns are looked up by their distinct names.
    cells = replace(table, titles=tuple(titles))
    if len(dates := genes.filter(genes.str.contains(_DATE))):
        log.warning(
            "%s: %d ids, such as `%s`, look like gene names that a spreadsheet turned into dates; "
            "they are kept as they are, so retype them as text",
            *(path, len(dates), dates[0]),
        )
    values = list(map(cells.numbers, samples))
    if len(values) > 2 and _numbers_classes(values[0], values[1:]):
        log.warning("%s: `%s` holds class numbers, and is not read as a sample", path, samples[0])
        del values[0]
    return pl.DataFrame([genes.alias("gene"), *values])


def _refuse_log10(words: str, path: Path) -> None:
    """Free text is too loose to convert by, but values cannot show their base at all."""
    if set(re.findall(_LOG_BASE, words)) == {"10"}:
        raise InputError(
            path, "it describes its values as log10; set `scale` (--scale) to log10 if they are"
        )


def _without_header_rows(table: Table) -> Table:
    """Leave out the weights and ids of PCL and CDT arrays, and Orange's rows of types and roles."""
    keep = ~table.frame[:, 0].str.to_uppercase().is_in(_NOT_GENES).fill_null(False)
    for index, (pattern, row) in enumerate(zip(_ORANGE, table.frame[:2].rows(), strict=False)):
        if not all(re.match(pattern, cell) for cell in row if cell):
            break
        keep[index] = False
    # Rows of notes on the arrays stand between the titles and EWEIGHT.
    weights = (table.frame[:20, 0].str.to_uppercase() == "EWEIGHT").arg_true()
    if len(weights):
        keep[list(range(weights[0]))] = False
    return replace(table, frame=table.frame.filter(keep), lines=table.lines.filter(keep))


def _numbers_classes(first: pl.Series, others: list[pl.Series]) -> bool:
    """A few whole numbers, often repeated, beside columns of fractions."""
    few = 1 < first.drop_nulls().n_unique() <= len(first) / 10
    return few and (first % 1 == 0).all() and all((cells % 1 != 0).any() for cells in others)


def _ids_and_others(table: Table) -> tuple[str, list[str]]:
    """The ids are in the first column, unless that holds numbers and another is titled as ids."""
    columns, keys = table.frame.columns, [title_key(title) for title in table.titles]
    titled = [name for name, key in zip(columns, keys, strict=True) if key in _ID_TITLES]
    first = table.frame[:, 0].drop_nulls()
    labels_rows = first.str.contains(r"^\d+$").all()
    has_values = first.str.contains(r"^[-+]?\d*[.,]\d+$").sum() * 2 > len(first)
    if keys[0] == "gid" and len(columns) > 1:
        return columns[1], columns[2:]
    if titled and (labels_rows or has_values):
        return titled[0], [name for name in columns[bool(labels_rows) :] if name != titled[0]]
    if has_values:
        raise table.error(
            f"the first column, `{columns[0]}`, holds values; add a column of ids titled `gene`"
        )
    return columns[0], columns[1:]


def _is_sample(cells: pl.Series) -> bool:
    """Mostly numbers. A few stray words among them are an error, raised when they are read."""
    if title_key(cells.name) in _NOT_SAMPLES | _ID_TITLES:
        return False
    if cells.cast(pl.Float64, strict=False).null_count() == cells.null_count():
        return True
    return mostly_numbers(cells)


def _check_titles(table: Table, id_title: str, titles: list[str]) -> None:
    """Numbers can title a time course, but fractions in no order are a first gene's values."""
    cells = pl.Series(titles).str.replace(",", ".", literal=True)
    numbers = cells.cast(pl.Float64, strict=False).drop_nulls().to_list()
    if (
        id_title
        and title_key(id_title) not in _ID_TITLES
        and len(numbers) * 2 > len(titles)
        and any(number % 1 for number in numbers)
        and any(later < earlier for earlier, later in pairwise(numbers))
    ):
        raise table.error("this looks like a gene, not titles; add a line `gene`, then the samples")
