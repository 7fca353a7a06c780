"""`spotwise grid`."""

from pathlib import Path

from spotwise.formats.layouts.gal import write_gal
from spotwise.formats.results.stages import write_grid
from spotwise.formats.text.output import refuse_overwrite, write_tsv
from spotwise.steps.slide import GridFlags, Guides, Output, ScanFlags, read_and_grid


def grid(
    *images: Path,
    output: Output,
    guides: Guides | None = None,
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
    guides = guides or Guides()
    refuse_overwrite([output, blocks_table, gal], [*images, guides.layout, guides.corrections])
    picture, found, used = read_and_grid(images, guides, scan, settings)
    write_grid(found, picture.scan.shape, output)
    if blocks_table:
        write_tsv(found.blocks, blocks_table)
    if gal:
        write_gal(used, gal)
