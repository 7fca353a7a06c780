"""`spotwise segment`."""

from pathlib import Path

from spotwise.cli.flags import Output, ScanFlags, SegmentFlags
from spotwise.steps import segment as step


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
    step.segment(images, grid=grid, output=output, scan=scan, settings=settings)
