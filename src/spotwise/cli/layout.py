"""`spotwise layout`."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter
from pydantic import ValidationError

from spotwise.errors import SpotwiseError
from spotwise.formats.layouts.gal import write_gal
from spotwise.formats.text.output import refuse_overwrite
from spotwise.settings.image import GridSettings, ScanSettings
from spotwise.steps.slide import GridFlags, Output, ScanFlags, read_picture

log = logging.getLogger(__name__)

Each = Annotated[Sequence[str], Parameter(allow_leading_hyphen=True)]


@Parameter(name="*", group="For each file, in order")
@dataclass(frozen=True)
class Sheet:
    slides: Each = ()
    """Its slide's name. Files of one name are one slide. By default each file is a slide."""
    slide_dyes: Each = ()
    """Its slide's `--dyes`. Here and below, an empty value keeps the common setting."""
    slide_turn: Each = ()
    """Its slide's `--turn`."""
    slide_mirror: Each = ()
    """Its slide's `--mirror`: `true` or `false`."""
    slide_array: Each = ()
    """Which array of its slide to look at, from 1. By default the first."""


def layout(
    *images: Path,
    output: Output,
    sheet: Sheet | None = None,
    scan: ScanFlags = None,
    settings: GridFlags = None,
) -> None:
    """Infer one layout from several slides of a print.

    Example: `spotwise layout a.tif b.tif c.tif -o layout.gal`

    Parameters
    ----------
    images
        The scans. One that cannot be read or counted is passed over.
    output
        The GAL file, in which each spot is named by its position.
    """
    scan, settings = scan or ScanSettings(), settings or GridSettings()
    if not images:
        raise SpotwiseError("give the scan of at least one slide")
    if settings.spots:
        raise SpotwiseError("`layout` counts the spots itself; leave out --spots")
    refuse_overwrite([output], images)
    from spotwise.image.grid.survey import Surveyed, infer_layout

    slides = []
    for name, (files, own) in _slides(images, sheet or Sheet()).items():
        array = own.pop("array", "1")
        if not array.isdecimal():
            raise SpotwiseError(f"--slide-array {array}: write a number from 1")
        dyes = scan.model_copy(update={"dyes": own.pop("dyes", scan.dyes)})
        read = partial(read_picture, files, dyes)
        slides.append(Surveyed(name, read, _with(settings, own), int(array)))
    write_gal(infer_layout(slides), output)
    log.info("Wrote the inferred layout to %s.", output)


def _slides(images: Sequence[Path], sheet: Sheet) -> dict[str, tuple[list[Path], dict[str, str]]]:
    """Each slide's files and own settings, by its name."""
    columns = {flag: values for flag, values in vars(sheet).items() if values}
    for flag, values in columns.items():
        if len(values) != len(images):
            raise SpotwiseError(
                f"give --{flag.replace('_', '-')} once for each of the {len(images)} files"
            )
    slides: dict[str, tuple[list[Path], dict[str, str]]] = {}
    for index, image in enumerate(images):
        row = {flag.removeprefix("slide_"): v[index] for flag, v in columns.items() if v[index]}
        files, own = slides.setdefault(row.pop("slides", str(image)), ([], {}))
        files.append(image)
        own |= row
    return slides


def _with(settings: GridSettings, own: dict[str, Any]) -> GridSettings:
    try:
        return GridSettings.model_validate(settings.model_dump() | own, strict=False)
    except ValidationError as error:
        problem = error.errors()[0]
        flag = f"--slide-{problem['loc'][0]} {problem['input']}"
        raise SpotwiseError(f"{flag}: {problem['msg'].lower()}") from None
