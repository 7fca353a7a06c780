"""The step `extract`, from files to files."""

import logging
from collections.abc import Sequence
from pathlib import Path

from spotwise.errors import InputError
from spotwise.formats.layouts.gal import write_gal
from spotwise.formats.results.spots import write_spots
from spotwise.formats.text.output import atomic, refuse_overwrite
from spotwise.image.quantify import quantify_spots
from spotwise.image.segment import segment_spots
from spotwise.report.figures.overlay import draw_overlay
from spotwise.settings.image import GridSettings, ScanSettings, SegmentSettings
from spotwise.steps.guides import Guides
from spotwise.steps.slide import read_and_grid, write_genepix

log = logging.getLogger(__name__)


def extract(
    images: Sequence[Path],
    *,
    output: Path,
    guides: Guides | None = None,
    overlay: Path | None = None,
    scan: ScanSettings | None = None,
    grid: GridSettings | None = None,
    segment: SegmentSettings | None = None,
) -> None:
    """Measure every spot of one slide.

    `spotwise extract --help` explains the parameters.
    """
    if output.suffix.lower() not in (".tsv", ".gpr"):
        raise InputError(output, "must end in .tsv or .gpr")
    guides = guides or Guides()
    inferred = (
        None if guides.layout or (grid and grid.spots) else output.with_suffix(".inferred.gal")
    )
    refuse_overwrite([output, overlay, inferred], [*images, guides.layout, guides.corrections])
    picture, found, used = read_and_grid(images, guides, scan, grid)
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
        with atomic(overlay) as scratch:
            draw_overlay(picture.scan, spots).save(scratch, "PNG")
    log.info("Wrote %s spots to %s.", f"{spots.height:,}", output)
