"""`spotwise differential`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.cli.flags import Exact, Names, VerdictsFile
from spotwise.errors import SpotwiseError
from spotwise.formats.text.output import refuse_overwrite
from spotwise.settings.expression import BetweenSettings
from spotwise.settings.model import CombineSettings, DifferentialSettings
from spotwise.settings.tables import MatrixSettings
from spotwise.steps import differential as step
from spotwise.steps.sheet import slides_from_flags
from spotwise.steps.unused import refuse_flags


def differential(
    tables: list[Path],
    /,
    *,
    contrast: Annotated[str, Parameter(allow_leading_hyphen=True)],
    slides: Names = None,
    cy3: Names = None,
    cy5: Names = None,
    reference: str | None = None,
    verdicts: VerdictsFile = None,
    groups: Names = None,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    exact: Exact = False,
    between: Annotated[BetweenSettings | None, Parameter(name="*")] = None,
    values: Annotated[MatrixSettings | None, Parameter(name="*")] = None,
    model: Annotated[CombineSettings | None, Parameter(name="*")] = None,
    settings: Annotated[DifferentialSettings | None, Parameter(name="*")] = None,
) -> None:
    """Test every gene for a change between samples, by moderated t.

    Example: `spotwise differential a.tsv b.tsv --cy3 wt --cy5 mutant --cy3 mutant --cy5 wt
    --contrast "mutant - wt" -o mutant.tsv`

    Parameters
    ----------
    tables
        Tables from `spotwise normalize`, one a slide; or, with `--groups`, one matrix.
    contrast
        What to compare, such as `A - B`, `(A + B)/2 - C` or `(A - B) - (C - D)`.
    slides
        A slide's name. Repeat it for each table, in order. By default, the table's path.
    cy3
        The sample in green. Repeat it for each table, in order; `--cy3=` names no sample.
    cy5
        The sample in red, likewise.
    reference
        What a contrast of one side, such as `A`, is compared with.
    groups
        The group of a matrix's column. Repeat it for each, in order; `--groups=` leaves one out.
    output
        The table to write, with the smallest P value first.
    """
    refuse_overwrite([output], tables)
    if groups:
        if len(tables) > 1 or slides or cy3 or cy5 or verdicts:
            raise SpotwiseError(
                "--groups goes with one matrix, and no --slides, --cy3, --cy5 or --verdicts"
            )
        refuse_flags("--groups takes a matrix, which has no slides", model)
        step.differential(
            tables[0],
            contrast=contrast,
            groups=groups,
            reference=reference,
            output=output,
            exact=exact,
            values=values,
            between=between,
            settings=settings,
        )
        return
    if len(tables) == 1:
        raise SpotwiseError(
            "one slide has no replicate to test against; give more slides, or if "
            f"{tables[0]} is a matrix, name the group of each column with --groups"
        )
    refuse_flags("it is for a matrix, which needs --groups", values)
    sheet = slides_from_flags(tables, slides, cy3, cy5)
    step.between_slides(
        sheet,
        contrast=contrast,
        reference=reference,
        verdicts=verdicts,
        output=output,
        between=between,
        combine=model,
        settings=settings,
    )
