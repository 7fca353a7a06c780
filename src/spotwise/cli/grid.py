"""`spotwise grid`."""

from pathlib import Path

from spotwise.cli.flags import GridFlags, GuideFlags, Output, ScanFlags
from spotwise.steps import grid as step


def grid(
    *images: Path,
    output: Output,
    guides: GuideFlags = None,
    blocks_table: Path | None = None,
    gal: Path | None = None,
    scan: ScanFlags = None,
    settings: GridFlags = None,
) -> None:
    """Find every block and spot on one slide.

    Example: `spotwise grid scan.tif --layout layout.gal -o grid.npz --blocks-table blocks.tsv`

    Parameters
    ----------
    images
        One scan with all its channels, or a file for each.
    output
        The grid, for `spotwise segment`.
    blocks_table
        Where to write each block's position and how certain it is.
    gal
        Where to write the layout that was used or inferred.
    """
    step.grid(
        images,
        output=output,
        guides=guides,
        blocks_table=blocks_table,
        gal=gal,
        scan=scan,
        settings=settings,
    )
