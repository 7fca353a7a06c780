"""The step `normalize`, from files to files."""

from pathlib import Path

from spotwise.errors import InputError, SpotwiseError
from spotwise.expression.normalize import normalize_slide
from spotwise.formats.results.spots import read_spots
from spotwise.formats.text.output import refuse_overwrite, write_tsv
from spotwise.settings.expression import NormalizeSettings


def normalize(
    spots: Path,
    *,
    output: Path,
    keep_unusable: bool = False,
    settings: NormalizeSettings | None = None,
) -> None:
    """Remove the background and dye bias of one slide, and give each spot a P value.

    `spotwise normalize --help` explains the parameters. With `keep_unusable`, the table is
    written even if no gene has a usable spot, for the checks to fail.
    """
    refuse_overwrite([output], [spots])
    measured = read_spots(spots)
    try:
        normalized = normalize_slide(measured, settings, keep_unusable=keep_unusable)
    except SpotwiseError as error:
        raise InputError(spots, str(error)) from None
    write_tsv(normalized, output)
