"""`spotwise normalize`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.errors import InputError, SpotwiseError
from spotwise.expression.normalize import normalize_slide
from spotwise.formats.results.spots import read_spots
from spotwise.formats.text.output import refuse_overwrite, write_tsv
from spotwise.settings.expression import NormalizeSettings


def normalize(
    spots: Path,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    keep_unusable: Annotated[bool, Parameter(negative=())] = False,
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
    keep_unusable
        Write the table even if no gene has a usable spot, for `spotwise check` to fail.
    """
    refuse_overwrite([output], [spots])
    measured = read_spots(spots)
    try:
        normalized = normalize_slide(measured, settings, keep_unusable=keep_unusable)
    except SpotwiseError as error:
        raise InputError(spots, str(error)) from None
    write_tsv(normalized, output)
