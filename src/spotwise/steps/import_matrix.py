"""The step `import-matrix`, from files to files."""

from pathlib import Path

from spotwise.formats.text.output import refuse_overwrite, write_tsv
from spotwise.settings.expression import BetweenSettings
from spotwise.settings.tables import MatrixSettings
from spotwise.steps.matrix import read_log2


def import_matrix(
    matrix: Path,
    *,
    output: Path,
    settings: MatrixSettings | None = None,
    between: BetweenSettings | None = None,
) -> None:
    """Read a finished matrix as log2 values, and normalise intensities that differ in level.

    `spotwise import-matrix --help` explains the parameters.
    """
    refuse_overwrite([output], [matrix])
    write_tsv(read_log2(matrix, settings or MatrixSettings(), between), output)
