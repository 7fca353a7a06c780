"""Grid, segment and quantify in one call."""

from collections.abc import Sequence

import polars as pl

from spotwise.image.grid import find_grid
from spotwise.image.picture import prepare
from spotwise.image.quantify import quantify_spots
from spotwise.image.segment import segment_spots
from spotwise.model import Correction, Layout, Scan
from spotwise.settings.image import GridSettings, ScanSettings, SegmentSettings


def extract(
    scan: Scan,
    layout: Layout | None = None,
    *,
    scan_settings: ScanSettings | None = None,
    grid_settings: GridSettings | None = None,
    segment_settings: SegmentSettings | None = None,
    corrections: Sequence[Correction] = (),
    array: int | None = None,
) -> pl.DataFrame:
    """Measure every spot of a scan, and return the spot table.

    Parameters
    ----------
    scan
        One to four channels of one slide.
    layout
        What was printed where. With none, and no counts in `grid_settings`, the blocks are counted
        in the picture.
    scan_settings, grid_settings, segment_settings
        The settings of each stage. By default, their defaults.
    corrections
        Pins that place blocks, and spots to reject.
    array
        Which array of a slide that carries several, from 1.

    Raises
    ------
    GridError
        If no grid is credible.
    """
    picture = prepare(scan, scan_settings or ScanSettings())
    grid, _ = find_grid(picture, layout, grid_settings or GridSettings(), corrections, array)
    segments = segment_spots(picture, grid, segment_settings or SegmentSettings())
    return quantify_spots(picture, segments)
