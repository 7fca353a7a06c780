"""`spotwise import-matrix`."""

from pathlib import Path
from typing import Annotated

import polars as pl
from cyclopts import Parameter

from spotwise.errors import InputError, SpotwiseError
from spotwise.expression.scale import as_log2
from spotwise.formats.matrix import read_matrix
from spotwise.formats.output import refuse_overwrite, write_tsv
from spotwise.settings.tables import MatrixSettings


def import_matrix(
    matrix: Path,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    settings: Annotated[MatrixSettings | None, Parameter(name="*")] = None,
) -> None:
    """Read a finished matrix as log2 values.

    Example: `spotwise import-matrix GSE28_series_matrix.txt.gz -o expression.tsv`

    Parameters
    ----------
    matrix
        Genes by samples: TSV, CSV, a workbook, PCL, CDT, or a GEO series matrix or SOFT file.
    output
        The table to write: `gene`, then a column a sample.
    """
    refuse_overwrite([output], [matrix])
    write_tsv(read_log2(matrix, settings or MatrixSettings()), output)


def read_log2(path: Path, settings: MatrixSettings) -> pl.DataFrame:
    """A matrix as every command takes it."""
    values = read_matrix(path, platform=settings.platform, refuse_log10=settings.scale == "auto")
    try:
        return as_log2(values, settings)
    except SpotwiseError as error:
        raise InputError(path, str(error)) from None
