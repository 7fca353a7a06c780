"""From a picture and whatever is known of its layout to a grid, or to the reason there is none."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import polars as pl

from spotwise.errors import GridError, SpotwiseError
from spotwise.image.grid.arrays import Reading, readings
from spotwise.image.grid.blobs import find_blobs, grey
from spotwise.image.grid.corrections import check_corrections, pins, rejected
from spotwise.image.grid.fit import Fit, Problem, fit_grid
from spotwise.image.grid.landmarks import lattices_from_layout
from spotwise.image.grid.lattice import Lattice
from spotwise.image.grid.orientation import Orientation, orientation
from spotwise.image.grid.outcome import as_grid, log_grid, with_geometry
from spotwise.image.grid.periodicity import find_lattices
from spotwise.image.grid.sites import counted_layout
from spotwise.image.picture import Picture
from spotwise.model import Array, Correction, Flag, Grid, Layout
from spotwise.settings.image import GridSettings, counts

log = logging.getLogger(__name__)

_MANY_BLOBS = 100_000


def find_grid(
    picture: Picture,
    layout: Layout | None,
    settings: GridSettings,
    corrections: Sequence[Correction] = (),
    array: int | None = None,
) -> tuple[Grid, Layout]:
    """Returns the grid, and its layout: the one given, or one with the geometry that was found."""
    layout, shape = _with_counts(layout, settings), picture.scan.shape
    turned = orientation(shape, settings.turn, settings.mirror)
    reading, fit = _first_credible(
        picture, readings(layout, counts(settings.arrays or "1x1"), array), turned, corrections
    )
    own = reading.own or fit.layout
    check_corrections(corrections, own, shape)
    grid = reading.cut(as_grid(fit, turned, list(pins(corrections, reading, turned))))
    log_grid(fit, grid, inferred=layout is None)
    flags = rejected(corrections, grid.spots).cast(pl.UInt8) * int(Flag.REJECTED)
    if corrections:
        pinned = grid.blocks.filter(status="pinned").height
        log.info("Pinned %d block(s) and rejected %d spot(s).", pinned, (flags > 0).sum())
    grid = replace(grid, spots=grid.spots.with_columns(flags=pl.col("flags") | flags))
    return grid, with_geometry(own, grid, fit.evidence.lattice, turned, picture.scan.pixel_size)


def _with_counts(layout: Layout | None, settings: GridSettings) -> Layout | None:
    blocks, spots = (text and counts(text) for text in (settings.blocks, settings.spots))
    if layout is None:
        if spots and blocks:
            return counted_layout(blocks, spots)
        if spots or blocks:
            raise SpotwiseError("give both `blocks` and `spots`, or neither to have them found")
        return None
    largest = max((block.rows, block.columns) for block in layout.blocks)
    if (blocks and blocks[0] * blocks[1] != len(layout.blocks)) or (spots and spots != largest):
        raise SpotwiseError(
            f"the layout has {len(layout.blocks)} blocks of {largest[0]}x{largest[1]} spots, which "
            "is not what `blocks` and `spots` say; leave them out"
        )
    return replace(layout, arrangement=blocks) if blocks else layout


def _first_credible(
    picture: Picture, ways: list[Reading], turned: Orientation, corrections: Sequence[Correction]
) -> tuple[Reading, Fit]:
    # The grey picture is as large as a channel, and seldom needed twice: it is not kept for long.
    image = cache(lambda: grey(picture))
    refused = (
        -1.0,
        "nothing in the picture lies in rows and columns. Check that it is a scan of a hybridised "
        "slide, turned by less than 8 degrees, with at least 5 pixels from spot to spot.",
    )
    for lattice in _lattices(image, ways[0].own, turned, picture.scan.pixel_size):
        blobs = find_blobs(image(), lattice.spacing)
        blobs = replace(blobs, xy=turned.upright(blobs.xy))
        if len(blobs.xy) > _MANY_BLOBS:
            image.cache_clear()
        for reading in ways:
            problem = Problem(blobs, turned.shape, pins(corrections, reading, turned))
            try:
                verdict = fit_grid(problem, lattice, reading.slide)
            except GridError as error:
                refused = max(refused, (0.0, str(error)))
                continue
            # A poorer fit must not slip past the checks that a better one failed.
            if verdict.refusal is None and verdict.explained > 0.8 * refused[0]:
                return reading, verdict.fit
            if verdict.refusal and verdict.explained > 1.05 * refused[0]:
                refused = (verdict.explained, str(verdict.refusal))
    # A mistaken pin is a likelier cause than the slide.
    if ways[0].own:
        check_corrections(corrections, ways[0].own, picture.scan.shape)
    raise GridError(f"no credible grid: {refused[1]}")


def _lattices(
    image: Callable[[], Array], layout: Layout | None, turned: Orientation, pixel_size: float | None
) -> Iterator[Lattice]:
    """The lattices to try, from the quickest to find."""
    if layout is None:
        # With no layout to refute them, weaker lattices are mostly the blocks themselves.
        yield from map(turned.lattice, find_lattices(image())[:1])
        return
    for glance in (True, False):
        for lattice in map(turned.lattice, find_lattices(image(), glance=glance)[:3]):
            alike = [lattice, lattice.chequered()] if lattice.stagger else [lattice]
            yield from sorted(
                alike, key=lambda each: not any(way.suits(layout) for way in each.packings())
            )
    yield from lattices_from_layout(layout, image(), turned, pixel_size)
