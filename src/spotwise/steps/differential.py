"""The step `differential`, from files to files."""

from collections.abc import Sequence
from pathlib import Path

from spotwise.expression.differential import call_changes, call_matrix_changes
from spotwise.formats.text.output import write_tsv
from spotwise.model import Slide
from spotwise.settings.expression import BetweenSettings
from spotwise.settings.model import CombineSettings, DifferentialSettings
from spotwise.settings.tables import MatrixSettings
from spotwise.steps.matrix import read_values
from spotwise.steps.sheet import read_experiment
from spotwise.steps.unused import refuse_flags


def differential(
    matrix: Path,
    *,
    contrast: str,
    groups: Sequence[str],
    reference: str | None = None,
    output: Path,
    exact: bool = False,
    values: MatrixSettings | None = None,
    between: BetweenSettings | None = None,
    settings: DifferentialSettings | None = None,
) -> None:
    """Test every gene of a matrix for a change between groups of columns.

    `spotwise differential --help` explains the parameters.
    """
    refuse_flags("--groups takes a matrix, which has no slides", settings)
    expression = read_values(matrix, values, between, exact=exact)
    write_tsv(call_matrix_changes(expression, groups, contrast, reference), output)


def between_slides(
    slides: Sequence[Slide],
    *,
    contrast: str,
    reference: str | None,
    verdicts: Path | None,
    output: Path,
    between: BetweenSettings | None,
    combine: CombineSettings | None,
    settings: DifferentialSettings | None,
) -> None:
    """The steps `model` and `contrast` in one, with their parameters and no file between them."""
    experiment = read_experiment(slides, reference, verdicts, between, combine, settings)
    write_tsv(call_changes(experiment, contrast), output)
