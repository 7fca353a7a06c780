"""Slides as the assays' commands take them: spot tables of this program or of another."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from spotwise.expression.check.verdicts import (
    EXPECTED,
    Expected,
    decide,
    examine_slides,
    log_verdicts,
    used_slides,
)
from spotwise.expression.signals import net_signals
from spotwise.formats.results.spots import read_spots
from spotwise.formats.spot_tables.foreign import program_of, read_foreign
from spotwise.formats.text.encoding import read_text
from spotwise.model import POSITION, Slide
from spotwise.settings.tables import TableSettings
from spotwise.steps.sheet import verdicts_on


def slide_names(tables: Sequence[Path]) -> list[str]:
    """The files' names, or their paths if the names repeat."""
    stems = [Path(path.name.removesuffix(".gz")).stem for path in tables]
    return stems if len(set(stems)) == len(stems) else list(map(str, tables))


def read_used(
    sheet: Sequence[Slide], verdicts: Path | None, assay: str
) -> tuple[list[Slide], Iterator[pl.DataFrame]]:
    """The slides that pass their checks, and their tables. By default they are checked now."""
    paths = [slide.files[0] for slide in sheet]
    checked = verdicts_on(sheet, verdicts)
    if checked is None:
        expected = EXPECTED.get(assay, Expected())
        findings = examine_slides(sheet, map(read_measured, paths), expected=expected)
        checked = decide(sheet, findings, merged=False)
        log_verdicts(checked.slides)
    return used_slides(sheet, map(read_measured, paths), checked)


def read_measured(path: Path) -> pl.DataFrame:
    """A spot table, with the background removed."""
    text = read_text(path)
    if not program_of(text):
        return read_spots(path)
    return read_imported([path], TableSettings(), None)


def read_imported(
    files: list[Path],
    settings: TableSettings,
    layout: Path | None,
    slide: str | None = None,
    *,
    keep_conflict: bool = False,
) -> pl.DataFrame:
    spots = read_foreign(files, settings, layout=layout, slide=slide, keep_conflict=keep_conflict)
    return net_signals(spots).sort(POSITION)
