"""Slides as the assays' commands take them: spot tables of this program or of another."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from spotwise.formats.encoding import read_text
from spotwise.formats.foreign import program_of, read_foreign
from spotwise.formats.spots import read_spots
from spotwise.settings.tables import TableSettings


def slide_names(tables: Sequence[Path]) -> list[str]:
    """The files' names, or their paths if the names repeat."""
    stems = [Path(path.name.removesuffix(".gz")).stem for path in tables]
    return stems if len(set(stems)) == len(stems) else list(map(str, tables))


def read_measured(path: Path) -> pl.DataFrame:
    """A spot table, with the background removed."""
    text = read_text(path)
    if not program_of(text):
        return read_spots(path)
    from spotwise.expression.signals import net_signals

    return net_signals(read_foreign([path], TableSettings()))
