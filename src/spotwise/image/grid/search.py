"""Trying lattices, readings of the layout and orientations until a fit is credible."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from itertools import islice, product

from spotwise.errors import GridError
from spotwise.image.grid.arrays import Reading
from spotwise.image.grid.blank import settle_blank_lines
from spotwise.image.grid.blobs import Blobs, find_blobs, grey
from spotwise.image.grid.corrections import (
    pins,
)
from spotwise.image.grid.fit import Fit, Problem, fit_grid
from spotwise.image.grid.landmarks import lattices_from_layout
from spotwise.image.grid.lattice import Lattice
from spotwise.image.grid.orientation import Orientation, orientation
from spotwise.image.grid.periodicity import find_lattices
from spotwise.image.picture import Picture
from spotwise.model import Correction, Layout
from spotwise.settings.image import GridSettings

_MANY_BLOBS = 100_000


class Search:
    """Fits layouts to one picture, whose lattices and blobs it finds only once."""

    def __init__(self, picture: Picture) -> None:
        self._picture = picture
        # The grey picture is as large as a channel, and seldom needed twice: it is not kept long.
        image = self._image = cache(lambda: grey(picture))
        self._periods = cache(lambda glance: find_lattices(image(), glance=glance))
        self._blobs = lru_cache(1)(lambda spacing: find_blobs(image(), spacing))

    def first_credible(
        self,
        ways: list[Reading],
        turned: Orientation,
        corrections: Sequence[Correction] = (),
        blocks: tuple[int, int] | None = None,
        most_lattices: int | None = None,
    ) -> tuple[Reading, Fit]:
        """The first fit that passes every check. Raises GridError with the best one's fault."""
        refused = (
            -1.0,
            "nothing in the picture lies in rows and columns. Check that it is a scan of a "
            "hybridised slide, turned by less than 8 degrees, with at least 5 pixels from spot to "
            "spot.",
        )
        for lattice in islice(self._lattices(ways[0].own, turned), most_lattices):
            blobs = self._upright_blobs(lattice, turned)
            for reading in ways:
                problem = Problem(blobs, turned.shape, pins(corrections, reading, turned), blocks)
                try:
                    verdict = fit_grid(problem, lattice, reading.slide)
                except GridError as error:
                    refused = max(refused, (0.0, str(error)))
                    continue
                # A poorer fit must not slip past the checks that a better one failed.
                if verdict.refusal is None and verdict.explained > 0.8 * refused[0]:
                    if problem.pins or not verdict.fit.placement.whole.blank:
                        return reading, verdict.fit
                    return reading, settle_blank_lines(verdict.fit, self._image(), turned)
                if verdict.refusal and verdict.explained > 1.05 * refused[0]:
                    refused = (verdict.explained, str(verdict.refusal))
        raise GridError(refused[1])

    def other_orientations(
        self, ways: list[Reading], settings: GridSettings
    ) -> Iterator[tuple[int, bool]]:
        """The other values of `turn` and `mirror` with which the clearest lattice fits."""
        for mirror, turn in product((False, True), (0, 90, 180, 270)):
            if (turn, mirror) != (settings.turn, settings.mirror):
                with suppress(GridError):
                    turned = orientation(self._picture.scan.shape, turn, mirror)
                    self.first_credible(ways, turned, most_lattices=1)
                    yield turn, mirror

    def _upright_blobs(self, lattice: Lattice, turned: Orientation) -> Blobs:
        blobs = self._blobs(lattice.spacing)
        if len(blobs.xy) > _MANY_BLOBS:
            self._image.cache_clear()
        return replace(blobs, xy=turned.upright(blobs.xy))

    def _lattices(self, layout: Layout | None, turned: Orientation) -> Iterator[Lattice]:
        """The lattices to try, from the quickest to find."""
        if layout is None:
            # With no layout to refute them, weaker lattices are mostly the blocks themselves.
            yield from map(turned.lattice, self._periods(False)[:1])
            return
        for glance in (True, False):
            for lattice in map(turned.lattice, self._periods(glance)[:3]):
                alike = [lattice, lattice.chequered()] if lattice.stagger else [lattice]
                yield from sorted(
                    alike, key=lambda each: not any(way.suits(layout) for way in each.packings())
                )
        pixel_size = self._picture.scan.pixel_size
        yield from lattices_from_layout(layout, self._image(), turned, pixel_size)
