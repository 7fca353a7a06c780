"""`spotwise extract`."""

from pathlib import Path

from spotwise.cli.flags import GridFlags, GuideFlags, Output, ScanFlags, SegmentFlags
from spotwise.steps import extract as step


def extract(
    *images: Path,
    output: Output,
    guides: GuideFlags = None,
    overlay: Path | None = None,
    scan: ScanFlags = None,
    grid: GridFlags = None,
    segment: SegmentFlags = None,
) -> None:
    """Measure every spot of one slide.

    Example: `spotwise extract red.tif green.tif --blocks 4x4 --spots 19x21 -o spots.tsv`

    With no layout and no counts, the blocks are counted in the picture and the layout is written
    beside the output, as `spots.inferred.gal`.

    Parameters
    ----------
    images
        One scan with all its channels, or a file for each.
    output
        The spot table if it ends in `.tsv`; GenePix results if it ends in `.gpr`.
    overlay
        Where to write a PNG of the grid drawn on the scan.
    """
    step.extract(
        images, output=output, guides=guides, overlay=overlay, scan=scan, grid=grid, segment=segment
    )
