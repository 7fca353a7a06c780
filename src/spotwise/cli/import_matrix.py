"""`spotwise import-matrix`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.formats.text.output import refuse_overwrite, write_tsv
from spotwise.settings.expression import BetweenSettings
from spotwise.settings.tables import MatrixSettings
from spotwise.steps.matrix import read_log2


def import_matrix(
    matrix: Path,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    settings: Annotated[MatrixSettings | None, Parameter(name="*")] = None,
    between: Annotated[BetweenSettings | None, Parameter(name="*")] = None,
) -> None:
    """Read a finished matrix as log2 values, and normalise intensities that differ in level.

    Example: `spotwise import-matrix GSE28_series_matrix.txt.gz -o expression.tsv`

    Parameters
    ----------
    matrix
        Genes by samples: TSV, CSV, a workbook, PCL, CDT, or a GEO series matrix or SOFT file.
    output
        The table to write: `gene`, then a column a sample.
    """
    refuse_overwrite([output], [matrix])
    write_tsv(read_log2(matrix, settings or MatrixSettings(), between), output)
