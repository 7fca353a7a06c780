"""What the commands that read a scan have in common."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import polars as pl
from cyclopts import Parameter

from spotwise.errors import GridError, SpotwiseError
from spotwise.formats.layouts.gal import read_gal
from spotwise.formats.scans.scan import read_scan
from spotwise.formats.sheets.corrections import read_corrections
from spotwise.model import Grid, Layout, Segments
from spotwise.settings.image import GridSettings, ScanSettings, SegmentSettings

if TYPE_CHECKING:
    from spotwise.image.picture import Picture

Output = Annotated[Path, Parameter(alias="-o")]
ScanFlags = Annotated[ScanSettings | None, Parameter(name="*", group="Scan")]
GridFlags = Annotated[GridSettings | None, Parameter(name="*", group="Grid")]
SegmentFlags = Annotated[SegmentSettings | None, Parameter(name="*", group="Segment")]


@Parameter(name="*")
@dataclass(frozen=True)
class Guides:
    layout: Path | None = None
    """A GAL file."""
    corrections: Path | None = None
    """A table that pins blocks or rejects spots."""
    slide: str | None = None
    """This slide's name in the corrections."""
    array: int | None = None
    """Which array of a slide that carries several, from 1."""


def read_picture(images: Sequence[Path], settings: ScanSettings | None) -> "Picture":
    return _start_reading(images, settings)()


def _start_reading(images: Sequence[Path], given: ScanSettings | None) -> Callable[[], "Picture"]:
    """Decoding releases the GIL, so it goes on while the caller imports and reads other things."""
    settings, pool = given or ScanSettings(), ThreadPoolExecutor(1)
    scan = pool.submit(read_scan, images, dyes=settings.dyes.split(",") if settings.dyes else None)
    pool.shutdown(wait=False)

    def finish() -> "Picture":
        from spotwise.image.picture import prepare

        try:
            return prepare(scan.result(), settings)
        except GridError as error:
            raise GridError(f"{images[0]}: {error}") from None

    return finish


def read_and_grid(
    images: Sequence[Path],
    guides: Guides,
    scan: ScanSettings | None,
    settings: GridSettings | None,
) -> tuple["Picture", Grid, Layout]:
    finish_reading = _start_reading(images, scan)
    given = read_gal(guides.layout) if guides.layout else None
    fixes = read_corrections(guides.corrections, guides.slide) if guides.corrections else ()
    from spotwise.image.grid import find_grid

    picture = finish_reading()
    try:
        settings = settings or GridSettings()
        return picture, *find_grid(picture, given, settings, fixes, guides.array, guides.slide)
    except SpotwiseError as error:
        raise GridError(f"{images[0]}: {error}") from None


def write_genepix(
    spots: pl.DataFrame, picture: "Picture", segments: Segments, path: Path, images: Sequence[Path]
) -> None:
    from spotwise.formats.spot_tables.gpr import write_gpr
    from spotwise.image.quantify import genepix_statistics

    write_gpr(spots, genepix_statistics(picture, segments), picture.scan, path, image_files=images)
