"""`spotwise normalize`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.cli.flags import Output
from spotwise.settings.expression import NormalizeSettings
from spotwise.steps import normalize as step


def normalize(
    spots: Path,
    /,
    *,
    output: Output,
    settings: Annotated[NormalizeSettings | None, Parameter(name="*")] = None,
) -> None:
    """Remove the background and dye bias of one slide, and give each spot a P value.

    Example: `spotwise normalize spots.tsv -o normalized.tsv`

    Parameters
    ----------
    spots
        A spot table from `spotwise extract`, `spotwise quantify` or `spotwise import`.
    output
        The table of normalised log ratios to write.
    """
    step.normalize(spots, output=output, settings=settings)
