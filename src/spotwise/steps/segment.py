"""The step `segment`, from files to files."""

from collections.abc import Sequence
from pathlib import Path

from spotwise.formats.results.stages import read_grid, write_segments
from spotwise.formats.text.output import refuse_overwrite
from spotwise.image.segment import segment_spots
from spotwise.settings.image import ScanSettings, SegmentSettings
from spotwise.steps.slide import shared_picture


def segment(
    images: Sequence[Path],
    *,
    grid: Path,
    output: Path,
    scan: ScanSettings | None = None,
    settings: SegmentSettings | None = None,
) -> None:
    """Give each spot its pixels and flags.

    `spotwise segment --help` explains the parameters.
    """
    refuse_overwrite([output], [*images, grid])
    picture = shared_picture(images, scan)
    found = read_grid(grid, picture.scan.shape)
    write_segments(segment_spots(picture, found, settings or SegmentSettings()), output)
