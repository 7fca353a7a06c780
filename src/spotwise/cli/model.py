"""`spotwise model`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.cli.flags import Names, Output, VerdictsFile
from spotwise.settings.expression import BetweenSettings
from spotwise.settings.model import CombineSettings, DifferentialSettings
from spotwise.steps import model as step
from spotwise.steps.sheet import slides_from_flags


def model(
    normalized: list[Path],
    /,
    *,
    slides: Names = None,
    cy3: Names = None,
    cy5: Names = None,
    reference: str | None = None,
    verdicts: VerdictsFile = None,
    output: Output,
    between: Annotated[BetweenSettings | None, Parameter(name="*")] = None,
    combine: Annotated[CombineSettings | None, Parameter(name="*")] = None,
    settings: Annotated[DifferentialSettings | None, Parameter(name="*")] = None,
) -> None:
    """The first half of `differential`, which takes the same flags: read and weigh the slides.

    Example: `spotwise model a.tsv b.tsv --cy3 wt --cy5 mutant --cy3 mutant --cy5 wt -o model.npz`

    Parameters
    ----------
    normalized
        Tables from `spotwise normalize`, one a slide.
    output
        A working file, for any number of `spotwise contrast`.
    """
    step.model(
        slides_from_flags(normalized, slides, cy3, cy5),
        reference=reference,
        verdicts=verdicts,
        output=output,
        between=between,
        combine=combine,
        settings=settings,
    )
