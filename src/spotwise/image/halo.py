"""Halos: the light that each spot scatters far past its edge, on to its neighbours.

The optics or the membrane scatter every spot's light alike. So one radial profile, fitted to the
bare pixels round the brightest spots, gives the halo of each from its height.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from spotwise.compiled import kernel
from spotwise.image.picture import Picture, Window, window
from spotwise.image.profile import RADIUS, X, Y
from spotwise.image.tiles import Tile, span
from spotwise.model import Array, Floats, Pixel

_REACH = 1.4
"""In spacings past a spot's edge. Anything wider is smooth, and is left to the background."""
_WIDTHS = np.array([0.08, 0.2, 0.5], np.float32)
"""In spacings. The profile is a sum of exponentials with these decay lengths."""
_NEAREST = 0.12
"""In spacings past the edge. No bare pixel is nearer, so within this the profile is level."""
_STEPS = 256
_PATCHES, _PIXELS = 16, 250
"""How many bright spots' surroundings are read, and how many bare pixels of each."""
_EXPLAINED = 0.08
"""The share of the bare pixels' mean deviation that a halo must explain to be believed."""


@dataclass(frozen=True)
class Halos:
    table: Floats
    """The share of a spot's height that it casts, at even steps from its edge to `reach`."""
    reach: float
    discs: Floats
    """(spot, 3): x, y and radius."""
    heights: Floats
    """(spot, channel)."""
    noise: Floats

    def over(self, window: Window, tile: Tile) -> Floats:
        """The halos of a tile's spots and their neighbours, at every pixel of its window."""
        light = np.zeros_like(window.values)
        heights = self.heights[tile.near]
        # Each is drawn until it falls to a tenth of the noise.
        least = 0.1 / np.maximum((heights / self.noise).max(axis=1), 1e-9)
        steps = np.searchsorted(-self.table, -least)
        discs, step = window.local(self.discs[tile.near]), np.float32(self.reach / _STEPS)
        _draw(discs, heights, steps, self.table, step, light)
        return light


def fit_halos(
    picture: Picture,
    mask: Array,
    tiles: list[Tile],
    profiles: Floats,
    heights: Floats,
    spacing: float,
) -> Halos | None:
    """Fit the slide's halo by robust non-negative least squares. Returns None if it shows none.

    Parameters
    ----------
    picture
        The prepared scan.
    mask
        A `Pixel` for each pixel. Only those that are `BACKGROUND` count.
    tiles
        The slide's tiles.
    profiles, heights
        Every spot's fitted profile, and its height in each channel.
    spacing
        Between nearest spots, in pixels.
    """
    contrast = heights @ (1 / picture.noise).astype(np.float32)
    lit = [tile for tile in tiles if len(tile.own)]
    lit = lit[:: -(-len(lit) // _PATCHES)]
    patches = [
        _patch(picture, mask, profiles[spot], profiles[tile.near], contrast[tile.near], spacing)
        for tile in lit
        for spot in tile.own[np.argsort(-contrast[tile.own])[: -(-_PATCHES // len(lit))]]
    ]
    if not (patches := [patch for patch in patches if len(patch) > 10]):
        return None
    rows, starts = np.concatenate(patches), np.cumsum([0, *map(len, patches)])
    owner = np.repeat(np.arange(len(patches)), np.diff(starts))

    def fit(columns: Floats) -> tuple[Floats, Floats]:
        """Least absolute deviations of the first column, with an intercept for each patch."""
        weights, terms = np.ones((len(rows), 1)), np.zeros(columns.shape[1] - 1)
        for _ in range(5):
            sums, totals = (np.add.reduceat(a, starts[:-1]) for a in (weights * columns, weights))
            centred = columns - (sums / totals)[owner]
            if len(terms):
                weighted = centred * np.sqrt(weights)
                terms = optimize.nnls(weighted[:, 1:], weighted[:, 0])[0]
            misfit = np.abs(centred[:, 0] - centred[:, 1:] @ terms)
            weights = 1 / np.maximum(misfit, 1)[:, None]
        return terms, np.add.reduceat(misfit, starts[:-1]) / np.diff(starts)

    terms, left = fit(rows)
    # The median patch decides, so that a smear beside one spot is not a halo.
    if np.median(left / np.maximum(fit(rows[:, :1])[1], 0.1)) > 1 - _EXPLAINED:
        return None
    table = terms @ _basis(np.linspace(0, _REACH, _STEPS + 1))
    discs = profiles[:, : RADIUS + 1].copy()
    return Halos(table.astype(np.float32), _REACH * spacing, discs, heights.copy(), picture.noise)


def _basis(past_edge: Floats) -> Floats:
    """The exponentials along a new first axis, at distances in spacings. They end at zero."""
    widths = _WIDTHS.reshape(-1, *[1] * past_edge.ndim)
    return np.asarray(np.exp(-past_edge.clip(_NEAREST, _REACH) / widths) - np.exp(-_REACH / widths))


def _patch(
    picture: Picture, mask: Array, centre: Floats, spots: Floats, contrast: Floats, spacing: float
) -> Floats:
    """A row a bare pixel near `centre`: its value in units of noise, then each basis halo there."""
    half = 1.3 * spacing
    top, left = (max(int(centre[axis] - half), 0) for axis in (Y, X))
    classes = mask[top : top + int(2 * half), left : left + int(2 * half)]
    if not classes.size:
        return np.empty((0, 0))
    cut = window(picture, top, left, *classes.shape)
    y, x = np.nonzero((classes == Pixel.BACKGROUND) & (cut.state == 0))
    y, x = (axis[:: 1 + len(axis) // _PIXELS] for axis in (y, x))
    close = np.abs(spots[:, :2] - centre[:2]).max(axis=1) < half + (_REACH + 0.5) * spacing
    near = cut.local(spots[close])
    dx, dy = (at.astype(np.float32)[:, None] - near[:, axis] for at, axis in ((x, X), (y, Y)))
    halos = _basis((np.sqrt(dx * dx + dy * dy) - near[:, RADIUS]) / spacing) @ contrast[close]
    return np.column_stack([(1 / picture.noise) @ cut.values[:, y, x], halos.T])


# Compiled: it does the work of `profile.render`, over a wider square.
@kernel
def _draw(
    discs: Floats, heights: Floats, steps: Array, table: Floats, step: np.float32, light: Floats
) -> None:
    channels, height, width = light.shape
    shares, last = np.empty(width, np.float32), np.float32(len(table) - 1)
    for spot in range(len(discs)):
        if steps[spot] == 0:
            continue
        x, y, radius = discs[spot]
        outer = radius + steps[spot] * step
        (left, right), (top, bottom) = span(x, outer, width), span(y, outer, height)
        for row in range(top, bottom):
            dy = np.float32(row) - y
            for at in range(right - left):
                dx = np.float32(left + at) - x
                past_edge = max(np.sqrt(dx * dx + dy * dy) - radius, np.float32(0))
                shares[at] = table[np.uint32(min(past_edge / step, last))]
            for channel in range(channels):
                line, scale = light[channel, row, left:right], heights[spot, channel]
                for at in range(len(line)):
                    line[at] += scale * shares[at]
