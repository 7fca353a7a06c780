"""`spotwise segment`."""

from pathlib import Path

from spotwise.formats.results.stages import read_grid, write_segments
from spotwise.formats.text.output import refuse_overwrite
from spotwise.image.segment import segment_spots
from spotwise.settings.image import SegmentSettings
from spotwise.steps.slide import Output, ScanFlags, SegmentFlags, read_picture


def segment(
    *images: Path, grid: Path, output: Output, scan: ScanFlags = None, settings: SegmentFlags = None
) -> None:
    """Give each spot its pixels and flags.

    Example: `spotwise segment scan.tif --grid grid.npz -o segments.npz`

    Parameters
    ----------
    images
        One scan with all its channels, or a file for each.
    grid
        What `spotwise grid` wrote for this scan.
    output
        The segments, for `spotwise quantify`.
    """
    refuse_overwrite([output], [*images, grid])
    picture = read_picture(images, scan)
    found = read_grid(grid, picture.scan.shape)
    write_segments(segment_spots(picture, found, settings or SegmentSettings()), output)
