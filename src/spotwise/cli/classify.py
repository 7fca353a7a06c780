"""`spotwise classify`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.cli.flags import Exact, Output
from spotwise.settings.classify import ClassifySettings
from spotwise.settings.expression import BetweenSettings
from spotwise.settings.tables import MatrixSettings
from spotwise.steps import classify as step


def classify(
    matrix: Path,
    /,
    *,
    labels: Path,
    output: Output,
    exact: Exact = False,
    settings: Annotated[ClassifySettings | None, Parameter(name="*")] = None,
    values: Annotated[MatrixSettings | None, Parameter(name="*")] = None,
    between: Annotated[BetweenSettings | None, Parameter(name="*")] = None,
) -> None:
    """Learn known labels of samples or genes, and predict the rest.

    Example: `spotwise classify expression.tsv --labels tumours.tsv -o classes`

    Parameters
    ----------
    matrix
        Genes by samples, in any form that `spotwise import-matrix` reads.
    labels
        A table of `sample` (or `gene`) and `class`. Those that it leaves out are predicted.
    output
        The folder for `predictions.tsv`, `confusion.tsv`, `features.tsv` and `summary.tsv`.
    """
    step.classify(
        matrix,
        labels=labels,
        output=output,
        exact=exact,
        settings=settings,
        values=values,
        between=between,
    )
