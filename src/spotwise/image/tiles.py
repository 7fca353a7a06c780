"""A slide cut into tiles, so that memory stays small and threads share the work."""

from dataclasses import dataclass

import numpy as np

from spotwise.compiled import kernel
from spotwise.image.picture import Picture, Window, window
from spotwise.model import Array, Floats, Integers

_TILE_PIXELS = 480


@dataclass(frozen=True)
class Tile:
    rows: slice
    columns: slice
    own: Integers
    """The spots whose centres lie in the tile, or off the picture beside it."""
    near: Integers
    """Those, and after them the spots whose light may reach into the tile or its spots."""

    def window(self, picture: Picture, pad: int = 0, *, interpolate: bool = True) -> Window:
        top, left = self.rows.start - pad, self.columns.start - pad
        height, width = self.rows.stop + pad - top, self.columns.stop + pad - left
        return window(picture, top, left, height, width, interpolate=interpolate)

    def cut(self, mask: Array, pad: int) -> Array:
        """The same rectangle of a mask; past its edges, the edge is repeated."""
        spans = [(span.start - pad, span.stop + pad) for span in (self.rows, self.columns)]
        inside = mask[max(spans[0][0], 0) : spans[0][1], max(spans[1][0], 0) : spans[1][1]]
        missing = [(max(-a, 0), max(b - n, 0)) for (a, b), n in zip(spans, mask.shape, strict=True)]
        return np.pad(inside, missing, "edge") if any(map(any, missing)) else inside.copy()


def cell_side(spacing: float) -> int:
    """The side of a cell of the background's raster. Tiles are whole cells."""
    return max(round(spacing), 8)


def make_tiles(xy: Floats, shape: tuple[int, int], spacing: float) -> list[Tile]:
    """The tiles that have spots in or near them.

    Parameters
    ----------
    xy
        (spot, 2): the spots' centres.
    shape
        The picture's height and width.
    spacing
        Between nearest spots, in pixels.
    """
    cell = cell_side(spacing)
    side = cell * max(_TILE_PIXELS // cell, 12)
    down, across = (-(-length // side) for length in shape)
    column, row = np.clip(xy // side, 0, [across - 1, down - 1]).astype(np.int32).T
    index = row * across + column
    order = np.argsort(index, kind="stable").astype(np.int32)
    starts = np.searchsorted(index[order], np.arange(down * across + 1))

    own = np.split(order, starts[1:-1])
    # Only spots close to an edge of their tile can matter to another.
    inner = np.maximum(*np.abs(xy.T - (np.array([column, row]) + 0.5) * side))
    outer = [spots[inner[spots] > side / 2 - 2 * spacing] for spots in own]
    tiles = []
    for at, (down_, across_) in enumerate(np.ndindex(down, across)):
        beside = [
            outer[r * across + c]
            for r in range(max(down_ - 1, 0), min(down_ + 2, down))
            for c in range(max(across_ - 1, 0), min(across_ + 2, across))
            if (r, c) != (down_, across_)
        ]
        others = np.concatenate([order[:0], *beside])
        dx, dy = np.abs(xy[others] - ((across_ + 0.5) * side, (down_ + 0.5) * side)).T
        others = others[np.maximum(dx, dy) < side / 2 + 2 * spacing]
        if len(own[at]) or len(others):
            rows = slice(down_ * side, min((down_ + 1) * side, shape[0]))
            columns = slice(across_ * side, min((across_ + 1) * side, shape[1]))
            tiles.append(Tile(rows, columns, own[at], np.concatenate([own[at], others])))
    return tiles


def squares(xy: Floats, reach: float, shape: tuple[int, ...]) -> tuple[Integers, Integers, Floats]:
    """Indices that cut a square round each point out of a picture, as `picture[y, x]`.

    Parameters
    ----------
    xy
        Rows that begin with x and y.
    reach
        Each square holds at least the pixels within this distance.
    shape
        The picture's height and width.

    Returns
    -------
    y, x, distance
        They broadcast to (point, side, side). Past the picture's edge the distance is infinite.
    """
    steps = np.arange(-int(reach + 0.5), int(reach + 0.5) + 1)
    indices, offsets = [], []
    for centres, length in zip((xy[:, 1, None], xy[:, 0, None]), shape, strict=True):
        pixels = np.rint(centres).astype(int) + steps
        indices.append(pixels.clip(0, length - 1))
        offsets.append(np.where(indices[-1] == pixels, pixels - centres, np.inf).astype(np.float32))
    distance = np.sqrt(offsets[0][:, :, None] ** 2 + offsets[1][:, None] ** 2)
    return indices[0][:, :, None], indices[1][:, None], distance


@kernel
def span(centre: float, reach: float, length: int) -> tuple[int, int]:
    """The pixels of one axis within `reach` of `centre`, as start and stop."""
    start = min(max(int(np.ceil(centre - reach)), 0), length)
    return start, max(min(int(np.floor(centre + reach)) + 1, length), start)
