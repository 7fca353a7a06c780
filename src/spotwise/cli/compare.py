"""`spotwise compare`."""

from pathlib import Path

from spotwise.cli.flags import Output
from spotwise.steps import compare as step


def compare(clusterings: list[Path], /, *, output: Output, known: Path | None = None) -> None:
    """Compare clusterings with each other and with known labels.

    Example: `spotwise compare clusters/auto clusters/kmeans --known phases.tsv -o comparison`

    Parameters
    ----------
    clusterings
        Folders that `spotwise cluster` wrote for one matrix.
    output
        The folder for `comparison.tsv` and `comparison.svg`.
    known
        A table of `gene` (or `sample`) and `class`, for as many as are known.
    """
    step.compare(clusterings, output=output, known=known)
