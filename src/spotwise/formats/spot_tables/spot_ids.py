"""The id, name and kind of another program's spots, from its table or from a layout."""

import logging
import re
from pathlib import Path

import polars as pl

from spotwise.errors import InputError, unused_setting
from spotwise.formats.layouts.gal import read_gal
from spotwise.formats.layouts.identities import kept_apart
from spotwise.formats.layouts.kinds import spot_kind
from spotwise.formats.spot_tables.conflict import layout_conflict
from spotwise.formats.spot_tables.foreign_table import ForeignTable
from spotwise.formats.text.table import Table, read_table
from spotwise.model import POSITION
from spotwise.settings.tables import TableSettings

log = logging.getLogger(__name__)


def spot_ids(
    measured: ForeignTable,
    settings: TableSettings,
    layout: Path | None,
    *,
    keep_conflict: bool = False,
) -> pl.DataFrame:
    """`id name kind` for each row. With no ids anywhere, a spot is named for its position.

    A layout that contradicts the table's own ids is an error. With `keep_conflict`, those ids are
    given as a further column, `table_id`, instead.
    """
    if layout and not settings.key:
        for key in ("id", "name", "kind"):
            if getattr(settings, key):
                unused_setting(
                    f"`{key}` names a column of the table, but ids, names and kinds are taken from "
                    f"{layout}; remove `{key}` or the layout"
                )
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
    spots = measured.spots.select(POSITION).hstack(words.select("id", "name", kind=kind))
    spots = kept_apart(spots)
    if layout:
        spots = _checked(spots, measured, settings, layout, keep_conflict)
    return spots.drop(POSITION)


def _checked(
    spots: pl.DataFrame, measured: ForeignTable, settings: TableSettings, layout: Path, keep: bool
) -> pl.DataFrame:
    table = measured.table
    ids = table.text(settings.id or measured.id, optional=True)
    names = table.text(settings.name or measured.name, optional=True)
    own = pl.DataFrame({"id": ids.fill_null(names), "name": names}).fill_null("")
    differ, reason = layout_conflict(own, spots)
    if reason is None:
        if differ:
            message = "%s: %d ids differ from those in %s, which are used"
            log.warning(message, table.path, differ, layout)
        return spots
    problem = f"{differ} of its ids differ from those in {layout}, {reason}"
    if not keep:
        raise InputError(
            table.path,
            f"{problem}; give this slide's own layout, or none to use the table's ids. "
            "If the layout is right, add --keep-conflict",
        )
    log.warning("%s: %s", table.path, problem)
    return spots.with_columns(table_id=own["id"])


def _literal(text: str) -> str:
    return re.sub(r"[\\.+()|\[\]{}^$]", r"\\\g<0>", text)


def _words(table: Table, measured: ForeignTable, settings: TableSettings) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "id": table.text(settings.id or measured.id, optional=not settings.id),
            "name": table.text(settings.name or measured.name, optional=not settings.name),
            "type": table.text(settings.kind or measured.kind, optional=not settings.kind),
        }
    ).with_columns(pl.col("id").fill_null(pl.col("name")))


def _by_key(measured: ForeignTable, settings: TableSettings, key: str, path: Path) -> pl.DataFrame:
    layout = read_table(path, required=[key, settings.id or ("id", "name")])
    known, asked = layout.text(key), measured.table.text(key)
    layout.refuse(~known.is_first_distinct(), known, "is listed twice")
    measured.table.refuse(
        ~asked.is_in(known.implode()).fill_null(False), asked, f"is not in {path}"
    )
    words = _words(layout, measured, settings).with_columns(key=known)
    return asked.to_frame("key").join(words, "key", "left", maintain_order="left").drop("key")


def _by_position(measured: ForeignTable, path: Path) -> pl.DataFrame:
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
    return words.select("id", "name", type="kind")
