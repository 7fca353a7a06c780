"""`spotwise extract`."""

import logging
from pathlib import Path

from spotwise.errors import InputError
from spotwise.formats.layouts.gal import write_gal
from spotwise.formats.results.spots import write_spots
from spotwise.formats.text.output import atomic, refuse_overwrite
from spotwise.settings.image import SegmentSettings
from spotwise.steps.slide import (
    GridFlags,
    Guides,
    Output,
    ScanFlags,
    SegmentFlags,
    read_and_grid,
    write_genepix,
)

log = logging.getLogger(__name__)


def extract(
    *images: Path,
    output: Output,
    guides: Guides | None = None,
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
    if output.suffix.lower() not in (".tsv", ".gpr"):
        raise InputError(output, "must end in .tsv or .gpr")
    guides = guides or Guides()
    inferred = (
        None if guides.layout or (grid and grid.spots) else output.with_suffix(".inferred.gal")
    )
    refuse_overwrite([output, overlay, inferred], [*images, guides.layout, guides.corrections])
    picture, found, used = read_and_grid(images, guides, scan, grid)
    # Imported late, so that the scan is decoded while numba loads.
    from spotwise.image.quantify import quantify_spots
    from spotwise.image.segment import segment_spots

    segments = segment_spots(picture, found, segment or SegmentSettings())
    spots = quantify_spots(picture, segments)
    if output.suffix.lower() == ".gpr":
        write_genepix(spots, picture, segments, output, images)
    else:
        write_spots(spots, output)
    if inferred:
        write_gal(used, inferred)
        log.info("Wrote the inferred layout to %s.", inferred)
    if overlay:
        from spotwise.report.figures.overlay import draw_overlay

        with atomic(overlay) as scratch:
            draw_overlay(picture.scan, spots).save(scratch, "PNG")
    log.info("Wrote %s spots to %s.", f"{spots.height:,}", output)
