"""Intensities of two alleles as a table each, and the tables that describe sites and samples."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from spotwise.errors import InputError
from spotwise.formats.text.columns import mostly_numbers
from spotwise.formats.text.encoding import read_text
from spotwise.formats.text.header import title_key
from spotwise.formats.text.table import MISSING, Table, read_table
from spotwise.model import Floats

log = logging.getLogger(__name__)

_SITE = ("site", "rsID", "SNP", "SNP name", "SNP id", "marker", "probeset id", "id", "name")
_CHROMOSOME = ("chromosome", "chr", "chrom")
_POSITION = ("position", "pos", "MapInfo")
_NOT_SAMPLES = {
    title_key(title) for title in (*_SITE, *_CHROMOSOME, *_POSITION, "index", "address")
}
_MALE = dict.fromkeys(("m", "male", "1"), True) | dict.fromkeys(("f", "female", "2"), False)
_CHUNK_BYTES = 16 * 2**20
"""Cells take several times more room as text than as numbers, so a table is parsed in pieces."""


@dataclass(frozen=True)
class Intensities:
    sites: pl.Series
    """Named as in the file."""
    samples: list[str]
    values: Floats


def read_alleles(a_path: Path, b_path: Path) -> tuple[Intensities, Floats]:
    """Allele A, and the values of allele B in the same order of sites and samples."""
    a, b = _read_intensities(a_path), _read_intensities(b_path)
    values = b.values
    sides = (("site", a.sites, b.sites), ("sample", pl.Series(a.samples), pl.Series(b.samples)))
    for axis, (what, ours, theirs) in enumerate(sides):
        if ours.equals(theirs):
            continue
        for path, own, other in ((b_path, theirs, ours), (a_path, ours, theirs)):
            if len(lacking := other.filter(~other.is_in(own.implode()))):
                problem = f"has no {what} `{lacking[0]}`; both alleles need the same {what}s"
                raise InputError(path, problem)
            if len(twice := own.filter(own.is_duplicated())):
                problem = (
                    f"has `{twice[0]}` twice, so list the {what}s of both alleles in one order"
                )
                raise InputError(path, problem)
        values = values.take(ours.replace_strict(theirs, range(len(ours))).to_numpy(), axis)
    return a, values


def _read_intensities(path: Path) -> Intensities:
    text = read_text(path)
    end = _line_end(text, _CHUNK_BYTES)
    table = read_table(path, text=text[:end], comments=True)
    if table.frame.is_empty():
        raise table.error("there are no sites below the titles")
    ids, samples = _columns(table)
    title = next(filter(None, [table.titles[table.frame.columns.index(ids)], "site"]))
    head = text[:end].split(b"\n", table.title_line)[table.title_line - 1] + b"\n"
    values = np.empty((text.count(b"\n") + 1, len(samples)), np.float32)
    sites, start, rows, lines = [], 0, 0, 0
    while True:
        table = table.without_totals(ids)
        sites.append(table.frame[ids])
        table.refuse(sites[-1].is_null(), sites[-1], "names no site; give every row an id")
        piece = pl.DataFrame(list(map(table.numbers, samples))).cast(pl.Float32).to_numpy()
        values[rows : rows + len(piece)], rows = piece, rows + len(piece)
        if end == len(text):
            return Intensities(pl.concat(sites).alias(title), samples, values[:rows])
        lines += text.count(b"\n", start, end)
        start, end = end, _line_end(text, end + _CHUNK_BYTES)
        table = read_table(path, text=head + text[start:end], comments=True, skipped=lines - 1)


def _line_end(text: bytes, start: int) -> int:
    return text.find(b"\n", start) + 1 or len(text)


def _columns(table: Table) -> tuple[str, list[str]]:
    """The column of ids, and those that are mostly numbers and not annotation."""
    ids = table.find(_SITE) or table.frame.columns[0]
    if table.frame[ids].str.contains(r"^[-+]?\d*[.,]\d+$").sum() * 2 > len(table.frame):
        raise table.error(f"the first column, `{ids}`, holds values; add one of ids titled `site`")
    samples, skipped = [], []
    for cells, title in zip(table.frame, table.titles, strict=True):
        named = title and cells.name != ids and title_key(title) not in _NOT_SAMPLES
        if named and mostly_numbers(cells):
            samples.append(title)
        elif cells.name != ids:
            skipped.append(cells.name)
    if not samples:
        raise table.error("there is no column of numbers; give site ids, then a column a sample")
    if len(twice := pl.Series(samples).filter(pl.Series(samples).is_duplicated())):
        raise table.error(f"two samples are titled `{twice[0]}`; give each its own name")
    if skipped:
        log.info("%s: not read as samples: %s", table.path, ", ".join(skipped))
    return ids, samples


def read_sites(path: Path) -> pl.DataFrame:
    """Distinct `site`, with `chromosome position allele_a allele_b ref`, null where not given."""
    table = read_table(path, required=[_SITE, _CHROMOSOME], comments=True)
    table = table.without_totals(table.text(_SITE).name)
    ids, positions = table.text(_SITE), table.integers(_POSITION, optional=True)
    table.refuse(ids.is_null(), ids, "names no site")
    table.refuse(positions < 0, positions, "is negative")
    sites = pl.DataFrame(
        {"site": ids, "chromosome": table.text(_CHROMOSOME), "position": positions}
        | {
            name: table.text(name, optional=True).str.to_uppercase()
            for name in ("allele_a", "allele_b", "ref")
        }
    )
    first = sites.select(pl.struct(pl.all()).is_first_distinct()).to_series()
    table.refuse(first & ~ids.is_first_distinct(), ids, "is described twice; keep one row")
    other = (sites["ref"] != sites["allele_a"]) & (sites["ref"] != sites["allele_b"])
    table.refuse(other, sites["ref"], "is neither allele; give both on the reference's strand")
    return sites.filter(first)


def read_males(path: Path, samples: Sequence[str]) -> list[bool | None]:
    """Whether each sample is male, or None if the table does not say."""
    titles = ("sample", "sample id", "sample name", "scanID", "slide", "IID", "id")
    table = read_table(path, required=[titles, ("sex", "gender")], comments=True)
    ids, sexes = table.text(titles), table.text(("sex", "gender"))
    table.refuse(ids.is_null(), ids, "names no sample")
    words = sexes.str.to_lowercase()
    known = words.is_in([*_MALE, *MISSING, "u", "unknown", "0"])
    table.refuse(~known, sexes, "is not male, female or unknown")
    if (words == "0").any() and not (words == "2").any():
        table.refuse(words == "1", sexes, "could be either sex; write male or female")
    male = pl.DataFrame({"id": ids, "male": words.replace_strict(_MALE, default=None)})
    table.refuse(male.select(pl.n_unique("male").over("id") > 1).to_series(), ids, "has two sexes")
    by_sample = dict(male.iter_rows())
    if not (listed := by_sample.keys() & samples):
        raise table.error(f"no row names a sample, such as `{samples[0]}`")
    if len(listed) < len(samples):
        first = next(name for name in samples if name not in listed)
        log.warning("%s lacks %d samples, such as `%s`", path, len(samples) - len(listed), first)
    return [by_sample.get(name) for name in samples]
