"""The id, name and kind of another program's spots, from its table or from a layout."""

import logging
import re
from pathlib import Path

import polars as pl

from spotwise.errors import InputError
from spotwise.formats.gal import read_gal
from spotwise.formats.kinds import spot_kind
from spotwise.formats.measured import Measured
from spotwise.formats.text import Table, read_table
from spotwise.model import POSITION
from spotwise.settings.tables import TableSettings

log = logging.getLogger(__name__)

# NaN is spelt out, since `nan` and `Nan` are genes of the fly and the mouse.
_NO_GENE = (
    r"(?i:<?n/?a>?|n\.a\.?|null|none|unknown|unassigned|unannotated|undefined|missing"
    r"|no[ _]?(id|name|gene|match|symbol)|not[ _](available|assigned|applicable|found)"
    r"|#(n/a|ref!|name\?|value!|num!|null!|div/0!))|NaN|0|[-\u2013\u2014?._/\s]*"
)
# A month needs a mark between it and its number: DEC1, OCT4 and SEP15 are genes.
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|sept|oct|nov|dec)"
_DATE = (
    rf"(?i:\d\d?[-/ ]{_MONTH}([-/ ](\d\d){{1,2}})?|{_MONTH}-\d\d)"
    r"|((19|20)\d\d[-/](0[1-9]|1[0-2])[-/][0-3]\d|[0-3]?\d[/.][0-3]?\d[/.](19|20)\d\d)"
    r"([ T]0?0:00(:00)?)?"
)


def placeholder_ids(ids: pl.Series) -> pl.Series:
    """Mark the ids that name no single gene, so that rows which share one are not merged.

    These are empty cells, words for a missing value such as `NA` and `---`, and the dates that a
    spreadsheet makes of gene symbols: both MARCH1 and MARC1 become `1-Mar`.

    Parameters
    ----------
    ids
        The ids as text.
    """
    return ids.str.strip_chars().str.contains(f"^(?:{_NO_GENE}|{_DATE})$").fill_null(True)


def identities(measured: Measured, settings: TableSettings, layout: Path | None) -> pl.DataFrame:
    """`id name kind` for each row. With no ids anywhere, a spot is named for its position."""
    if layout and not settings.key:
        words = _by_position(measured, layout)
    elif layout and settings.key:
        words = _by_key(measured, settings, settings.key, layout)
    else:
        words = _words(measured.table, measured, settings)
        if words["id"].is_null().all():
            log.warning("%s names no genes; give a layout that does", measured.table.path)
            places = measured.spots.select(pl.concat_str(POSITION, separator="-")).to_series()
            words = words.with_columns(id=places)
    words = words.fill_null("")
    kind = spot_kind(*map(pl.col, ("id", "name", "type")))
    for pattern in settings.controls:
        parts = (".".join(map(_literal, part.split("?"))) for part in pattern.split("*"))
        matches = pl.any_horizontal(pl.all().str.contains(f"^{'.*'.join(parts)}$"))
        if not words.select(matches.any()).item():
            log.warning("no spot matches the `controls` pattern `%s`", pattern)
        kind = pl.when(matches).then(pl.lit("control")).otherwise(kind)
    return words.select("id", "name", kind=kind)


def _literal(text: str) -> str:
    return re.sub(r"[\\.+()|\[\]{}^$]", r"\\\g<0>", text)


def _words(table: Table, measured: Measured, settings: TableSettings) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "id": table.text(settings.id or measured.id, optional=not settings.id),
            "name": table.text(settings.name or measured.name, optional=not settings.name),
            "type": table.text(settings.kind or measured.kind, optional=not settings.kind),
        }
    ).with_columns(pl.col("id").fill_null(pl.col("name")))


def _by_key(measured: Measured, settings: TableSettings, key: str, path: Path) -> pl.DataFrame:
    layout = read_table(path, required=[key, settings.id or ("id", "name")])
    known, asked = layout.text(key), measured.table.text(key)
    layout.refuse(~known.is_first_distinct(), known, "is listed twice")
    measured.table.refuse(
        ~asked.is_in(known.implode()).fill_null(False), asked, f"is not in {path}"
    )
    words = _words(layout, measured, settings).with_columns(key=known)
    return asked.to_frame("key").join(words, "key", "left", maintain_order="left").drop("key")


def _by_position(measured: Measured, path: Path) -> pl.DataFrame:
    layout, table = read_gal(path), measured.table
    sizes = pl.DataFrame(
        [(block.number, block.rows, block.columns) for block in layout.blocks],
        dict.fromkeys(("block", "rows", "columns"), pl.Int32),
        orient="row",
    )
    spots = measured.spots.join(sizes, "block", "left", maintain_order="left")
    inside = (spots["row"] <= spots["rows"]) & (spots["column"] <= spots["columns"])
    if (outside := ~inside.fill_null(False)).any():
        row = outside.arg_true()[0]
        place = "block {}, row {}, column {}".format(*spots.select(POSITION).row(row))
        raise table.error(f"{place} is not in {path}; give this slide's own layout", row)
    if absent := len(layout.spots.join(spots, POSITION, "anti")):
        if any(layout.spots[name].max() != spots[name].max() for name in POSITION):
            raise InputError(
                table.path,
                f"lacks {absent} spots of {path}, with whole blocks, rows or columns; "
                "check that the layout is this slide's and that the table is not cut short",
            )
        log.warning("%s lacks %d spots of %s", table.path, absent, path)
    words = spots.join(layout.spots, POSITION, "left", maintain_order="left")
    if differ := (table.text(measured.id, optional=True) != words["id"]).sum():
        log.warning("%s: %d ids differ from those in %s, which are used", table.path, differ, path)
    return words.select("id", "name", type="kind")
