"""`spotwise model`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.expression.experiment import model_slides
from spotwise.formats.results.stages import write_model
from spotwise.formats.text.output import refuse_overwrite
from spotwise.settings.expression import BetweenSettings
from spotwise.settings.model import CombineSettings, DifferentialSettings
from spotwise.steps.sheet import Names, SpotTables, VerdictsFile, slides_from_flags, verdicts_on


def model(
    normalized: list[Path],
    /,
    *,
    slides: Names = None,
    cy3: Names = None,
    cy5: Names = None,
    reference: str | None = None,
    verdicts: VerdictsFile = None,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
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
    refuse_overwrite([output], normalized)
    sheet = slides_from_flags(normalized, slides, cy3, cy5)
    by_spot = (settings or DifferentialSettings()).by == "spot"
    spots, checked = SpotTables(normalized), verdicts_on(sheet, verdicts)
    found = model_slides(
        sheet, spots, reference, between, combine, by_spot=by_spot, verdicts=checked
    )
    write_model(vars(found) | {"design": asdict(found.design)}, output)
