"""One layout for a print, from several of its slides."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from spotwise.errors import GridError, SpotwiseError
from spotwise.image.grid.arrays import Reading, readings
from spotwise.image.grid.fit import Fit
from spotwise.image.grid.orientation import orientation
from spotwise.image.grid.outcome import warn_of_counts, with_geometry
from spotwise.image.grid.search import Search
from spotwise.image.grid.sites import counted_layout
from spotwise.image.picture import Picture
from spotwise.model import BlockGeometry, Layout
from spotwise.settings.image import GridSettings, counts

log = logging.getLogger(__name__)

Shape = tuple[int, int]


@dataclass(frozen=True)
class Surveyed:
    """A slide to learn the layout from."""

    name: str
    read: Callable[[], Picture]
    """Called whenever the picture is needed, so that only one is in memory at a time."""
    settings: GridSettings
    array: int | None = None


@dataclass(frozen=True)
class _Sighting:
    """One array's layout, as one slide shows it."""

    slide: Surveyed
    layout: Layout
    blocks: Shape
    spots: Shape
    clear: bool
    """Whether every outer row and column shows."""


def infer_layout(slides: Sequence[Surveyed]) -> Layout:
    """The layout that most of a print's slides show, with spots named by their position.

    It has their median pitches and block places, with which a faint slide is easier to grid than
    with counts alone. Where the settings give `blocks` and `spots`, only those are learned.

    Parameters
    ----------
    slides
        Those that cannot be read or counted are passed over. If all are, this raises GridError.
    """
    seen, faults = [], []
    for slide in slides:
        try:
            seen.append(one := _sight(slide, _given_counts(slide.settings)))
            log.info("%s shows %dx%d blocks of %dx%d spots.", slide.name, *one.blocks, *one.spots)
        except (SpotwiseError, OSError) as error:
            log.info("%s is passed over: %s", slide.name, error)
            faults.append(f"{slide.name}: {error}")
    if not seen:
        raise GridError(
            "no slide shows the layout, so give a layout file, or `blocks` and `spots` of one "
            f"array. {faults[0]}"
        )
    # Blocks that run together are a likelier mistake than gaps that are not there.
    votes = Counter(one.blocks for one in seen)
    blocks = max(votes, key=lambda shape: (votes[shape], shape[0] * shape[1]))
    seen = [one for one in seen if one.blocks == blocks]
    trials = [_try_counts(seen, spots) for spots in sorted({one.spots for one in seen})]

    def merit(trial: list[_Sighting]) -> tuple[bool, int, int]:
        # A line to spare fits every slide, so it takes more than one odd slide to add it.
        clear = sum(one.clear for one in trial)
        return clear >= min(2, len(seen) / 2), len(trial), clear

    best = max(trials, key=merit)
    clear = [one for one in best if one.clear] or best
    if not _given_counts(clear[0].slide.settings):
        warn_of_counts(blocks, clear[0].spots)
    return _typical([one.layout for one in clear])


def _given_counts(settings: GridSettings) -> tuple[Shape, Shape] | None:
    blocks, spots = settings.blocks, settings.spots
    return (counts(blocks), counts(spots)) if blocks and spots else None


def _try_counts(seen: list[_Sighting], spots: Shape) -> list[_Sighting]:
    """The slides that can be gridded with these rows and columns in a block."""
    fitting = []
    for one in seen:
        try:
            fitting.append(one if one.spots == spots else _sight(one.slide, (one.blocks, spots)))
        except GridError:
            log.info("%s does not fit blocks of %dx%d spots.", one.slide.name, *spots)
    return fitting


def _sight(slide: Surveyed, known: tuple[Shape, Shape] | None = None) -> _Sighting:
    """Fit the `known` blocks and spots of one array, or else count them."""
    picture, settings = slide.read(), slide.settings
    turned = orientation(picture.scan.shape, settings.turn, settings.mirror)
    search, arrays = Search(picture), counts(settings.arrays or "1x1")

    def credible(ways: list[Reading], blocks: Shape | None = None) -> Fit:
        fit = search.best(ways, turned, blocks=blocks)
        if fit.judgement.refusal:
            raise GridError(fit.judgement.refusal)
        return fit

    fit = None
    if known is None:
        given = np.multiply(counts(settings.blocks), arrays).tolist() if settings.blocks else None
        fit = credible([Reading(None, None)], given and (given[0], given[1]))
        across, down = (fit.placement.start.plan.lines.max(axis=0) + 1).tolist()
        if down % arrays[0] or across % arrays[1]:
            raise GridError(
                f"{down}x{across} blocks do not divide into {settings.arrays} arrays. Give a "
                "layout, or `blocks` and `spots` of one array."
            )
        block = fit.layout.blocks[0]
        known = (down // arrays[0], across // arrays[1]), (block.rows, block.columns)
    counted, layout = fit is not None, counted_layout(*known)
    if fit is None or arrays != (1, 1):
        fit = credible(readings(layout, arrays, slide.array)[:1])
    layout = with_geometry(layout, fit, picture.scan.pixel_size)
    return _Sighting(slide, layout, *known, counted or len(fit.placement.ties) == 1)


def _typical(layouts: list[Layout]) -> Layout:
    """The layout with the median block places, pitches and diameter of them all."""
    measures = np.array(
        [[astuple(at) for block in each.blocks if (at := block.geometry)] for each in layouts]
    )
    # Scans at other resolutions that do not say their pixel size differ by a factor.
    measures = measures * (measures[0, 0, 2] / measures[:, :1, 2:3])
    blocks = (
        replace(block, geometry=BlockGeometry(*values))
        for block, values in zip(
            layouts[0].blocks, np.median(measures, axis=0).round(2).tolist(), strict=True
        )
    )
    return replace(layouts[0], blocks=tuple(blocks))
