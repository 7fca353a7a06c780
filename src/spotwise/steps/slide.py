"""What the steps that read a scan have in common."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from spotwise.errors import GridError, SpotwiseError
from spotwise.formats.layouts.gal import read_gal
from spotwise.formats.scans.scan import read_scan
from spotwise.formats.sheets.corrections import read_corrections
from spotwise.formats.spot_tables.gpr import write_gpr
from spotwise.image.grid import find_grid
from spotwise.image.picture import Picture, prepare
from spotwise.image.quantify import genepix_statistics
from spotwise.model import Grid, Layout, Segments
from spotwise.settings.image import GridSettings, ScanSettings
from spotwise.steps.guides import Guides

_last_picture: dict[object, Picture] = {}
"""At most one. A slide's stages mostly follow each other in one worker, and decoding and
registering the scan would be a third of each."""


def read_picture(images: Sequence[Path], settings: ScanSettings | None) -> Picture:
    settings = settings or ScanSettings()
    scan = read_scan(images, dyes=settings.dyes.split(",") if settings.dyes else None)
    try:
        return prepare(scan, settings)
    except GridError as error:
        raise GridError(f"{images[0]}: {error}") from None


def shared_picture(
    images: Sequence[Path], settings: ScanSettings | None, *, keep: bool = True
) -> Picture:
    """The picture that the previous step read, if it is of the same files, or else a new one.

    With `keep`, it is there for the next step too.
    """
    stamps = (path.stat() for path in images if path.exists())
    key = (
        settings,
        *images,
        *((one.st_dev, one.st_ino, one.st_size, one.st_ctime_ns) for one in stamps),
    )
    picture = _last_picture.get(key)
    _last_picture.clear()
    picture = picture or read_picture(images, settings)
    if keep:
        _last_picture[key] = picture
    return picture


def read_and_grid(
    images: Sequence[Path], guides: Guides, scan: ScanSettings | None, settings: GridSettings | None
) -> tuple[Picture, Grid, Layout]:
    given = read_gal(guides.layout) if guides.layout else None
    fixes = read_corrections(guides.corrections, guides.slide) if guides.corrections else ()
    _last_picture.clear()  # So that this stage's log always has the reader's warnings.
    picture = shared_picture(images, scan)
    try:
        settings = settings or GridSettings()
        return picture, *find_grid(picture, given, settings, fixes, guides.array, guides.slide)
    except SpotwiseError as error:
        raise GridError(f"{images[0]}: {error}") from None


def write_genepix(
    spots: pl.DataFrame, picture: Picture, segments: Segments, path: Path, images: Sequence[Path]
) -> None:
    write_gpr(spots, genepix_statistics(picture, segments), picture.scan, path, image_files=images)
