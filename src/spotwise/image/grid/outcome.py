"""A fit as the user gets it: the grid's tables, the log's lines and the inferred layout."""

import logging
from dataclasses import asdict, replace

import numpy as np
import polars as pl

from spotwise.errors import DOUBT
from spotwise.image.grid.fit import Fit
from spotwise.image.grid.lattice import Lattice
from spotwise.image.grid.orientation import Orientation
from spotwise.image.grid.sites import EMPTY
from spotwise.image.grid.whole import CERTAIN
from spotwise.model import POSITION, BlockGeometry, Flag, Grid, Layout

log = logging.getLogger(__name__)

_ASSUMED_PIXEL_SIZE = 10.0


def as_grid(fit: Fit, turned: Orientation, by_pins: dict[int, str]) -> Grid:
    """The grid's tables. `by_pins` is the status of each block that pins decide, by index."""
    sites, blobs, placement = fit.evidence.sites, fit.evidence.blobs, fit.placement
    positions = placement.positions
    matched = positions.blob >= 0
    presence = blobs.presence[positions.blob] * matched
    xy = turned.stored(positions.xy)
    seen = np.where(matched[:, None], turned.stored(blobs.xy[positions.blob]), xy)
    margins = np.minimum(placement.margins, placement.whole.margin)
    sure = "assumed" if placement.whole.blank and not by_pins else "ok"
    status = np.where(margins < CERTAIN, "uncertain", sure).astype(object)
    status[list(by_pins)] = list(by_pins.values())
    flags = (
        (sites.kind == EMPTY) * Flag.EMPTY
        + (status == "uncertain")[sites.block] * Flag.GRID_UNCERTAIN
        + (status == "assumed")[sites.block] * Flag.GRID_ASSUMED
    )
    first = sites.starts[:-1]
    blocks = pl.DataFrame(
        {
            "block": sites.table["block"][first],
            "rows": sites.shapes[:, 1],
            "columns": sites.shapes[:, 0],
            "x": xy[first, 0].round(1),
            "y": xy[first, 1].round(1),
            "spots_seen": np.bincount(sites.block, presence > 0.5).astype(int),
            "margin": np.where(np.isin(status, ["pinned", "overruled"]), np.nan, margins.round(1)),
            "status": status.tolist(),
            **{
                f"blank_{side}": lines * (status == "assumed")
                for side, lines in asdict(placement.whole.blank).items()
            },
        }
    )
    columns = {"x": xy[:, 0], "y": xy[:, 1], "seen_x": seen[:, 0], "seen_y": seen[:, 1]}
    columns["seen_diameter"] = blobs.diameter[positions.blob]
    spots = sites.table.with_columns(
        **{name: values.astype(np.float32) for name, values in columns.items()},
        presence=presence.astype(np.float32),
        flags=flags.astype(np.uint16),
    )
    diameter = np.average(blobs.diameter[positions.blob], weights=presence**2 + 1e-12)
    return Grid(spots, blocks, fit.evidence.lattice.spacing, float(diameter))


def log_grid(fit: Fit, grid: Grid, slide: str | None, *, inferred: bool) -> None:
    lattice = fit.evidence.lattice
    across, down = fit.arrangement.lines.max(axis=0) + 1
    columns, rows = fit.evidence.sites.shapes.max(axis=0)
    packing = f"; every second of its {lattice.stagger} is shifted by {lattice.offset:+}"
    log.info(
        "%s %dx%d blocks of %dx%d spots, %.1f pixels apart and turned by %.1f degrees%s.",
        "Inferred" if inferred else "Found",
        *(down, across, rows, columns, lattice.spacing),
        np.degrees(np.arctan2(lattice.basis[0, 1], lattice.basis[0, 0])),
        packing if lattice.stagger else "",
    )
    if inferred:
        warn_of_counts((down, across), (rows, columns))
    if (grid.blocks["status"] == "assumed").any():
        _ask_for_a_pin(grid, slide)
    if uncertain := grid.blocks.filter(status="uncertain")["block"].to_list():
        log.warning(
            DOUBT
            + "These blocks may be a row or column off, and have weight 0: %s. Check the overlay "
            "and pin them in the corrections file.",
            ", ".join(map(str, uncertain)),
        )


def warn_of_counts(blocks: tuple[int, int], spots: tuple[int, int]) -> None:
    """Ask the user to check counts that no layout or setting gave."""
    log.warning(
        "The counts were read from the picture, which cannot show a line that is blank in "
        "every block. Check %dx%d blocks of %dx%d spots against the print, and settle it with "
        "a layout, or with `blocks` and `spots`.",
        *blocks,
        *spots,
    )


def _ask_for_a_pin(grid: Grid, slide: str | None) -> None:
    block = grid.blocks.filter(status="assumed").row(0, named=True)
    clear = pl.col("presence") >= pl.col("presence").max() / 2
    spot = grid.spots.filter(block=block["block"]).filter(clear).row(0, named=True)
    lines = {
        "row": block["blank_above"] + block["blank_below"],
        "column": block["blank_left"] + block["blank_right"],
    }
    cells = ({"slide": slide} if slide else {}) | {"action": "pin"}
    cells |= {name: f"{spot[name]:.0f}" for name in (*POSITION, "x", "y")}
    log.warning(
        DOUBT
        + "Every block has %s with no spots, and nothing shows on which side, so the ids are in "
        "doubt and the spots have weight 0. One pin settles the slide. If the spot at x %s, y %s "
        "is row %s, column %s of block %s, put `%s` in the corrections file, under the titles "
        "`%s`; if not, change the row and column in that line.",
        " and ".join(f"{count} {noun}(s)" for noun, count in lines.items() if count),
        *(cells[name] for name in ("x", "y", "row", "column", "block")),
        " ".join(f'"{cell}"' if " " in cell else cell for cell in cells.values()),
        " ".join(cells),
    )


def with_geometry(
    layout: Layout, grid: Grid, lattice: Lattice, turned: Orientation, pixel_size: float | None
) -> Layout:
    if layout.blocks[0].geometry:
        return layout
    scale = pixel_size or _ASSUMED_PIXEL_SIZE
    # A layout describes the slide, not how it lay in the scanner, so the tilt is taken out.
    origins = lattice.coordinates(turned.upright(grid.blocks.select("x", "y").to_numpy()))
    origins = (origins - origins.min(axis=0) + 1) * lattice.pitches
    sizes = [*(lattice.pitches * scale).round(2).tolist(), round(grid.diameter * scale)]
    blocks = tuple(
        replace(block, geometry=BlockGeometry(x, y, *sizes))
        for block, (x, y) in zip(layout.blocks, (origins * scale).round().tolist(), strict=True)
    )
    return replace(layout, blocks=blocks, staggered=bool(lattice.stagger))
