"""Commands take a user's file or, with `--exact`, a result of spotwise's own."""

from pathlib import Path
from typing import Annotated

import polars as pl
from cyclopts import Parameter

from spotwise.cli.import_matrix import read_log2
from spotwise.cli.unused import refuse_flags
from spotwise.formats.summaries import read_expression
from spotwise.settings.expression import BetweenSettings
from spotwise.settings.tables import MatrixSettings

Exact = Annotated[
    bool,
    Parameter(
        negative=(),
        help="The table is as spotwise wrote it, so take every row and column, whatever its name.",
    ),
]


def read_values(
    path: Path, settings: MatrixSettings | None, between: BetweenSettings | None, *, exact: bool
) -> pl.DataFrame:
    """`gene`, and a column of log2 values for each sample."""
    if not exact:
        return read_log2(path, settings or MatrixSettings(), between)
    refuse_flags("with --exact the values are taken as they are", settings, between)
    return read_expression(path)
