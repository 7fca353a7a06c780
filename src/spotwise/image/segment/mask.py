"""What each pixel is: bare glass, a spot's rim, a spot, or dirt."""

import numpy as np

from spotwise.compiled import kernel
from spotwise.image.picture import OUTSIDE
from spotwise.image.profile import EDGE, ONE, RADIUS, ZERO
from spotwise.image.tiles import span
from spotwise.model import Array, Floats, Pixel

BACKGROUND, RIM, SPOT, DIRT = (np.uint8(value) for value in Pixel)

_DIRT_SIGMAS = 9.0
_OWN_TOLERANCE = np.float32(0.1)
"""The share of the tolerance for a spot that is each dye's own: they blur differently."""


# Compiled: with skimage.draw.disk, a run takes 3.4 times as long.
@kernel
def paint_discs(xy: Floats, radii: Floats, value: np.uint8, mask: Array) -> None:
    """Set the pixels within each disc to `value`."""
    for spot in range(len(xy)):
        x, y, radius = xy[spot, 0], xy[spot, 1], radii[spot]
        top, bottom = span(y, radius, mask.shape[0])
        for row in range(top, bottom):
            left, right = span(x, np.sqrt(max(radius**2 - (row - y) ** 2, 0.0)), mask.shape[1])
            line = mask[row]
            for column in range(np.uint64(left), np.uint64(right)):
                line[column] = value


# Compiled: with ndimage.uniform_filter, a run takes at least 1.2 times as long.
@kernel
def mark_dirt(
    net: Floats,
    state: Array,
    variance: Floats,
    light: Floats,
    tolerances: Floats,
    gain: Floats,
    speckle: np.float32,
    mask: Array,
) -> None:
    """Mark the pixels that no spot explains as dirt.

    A spot's own unevenness is the same in all dyes and gets generous room; a change of colour gets
    only the room that noise needs. That is a Mahalanobis distance, summed over 3 x 3 pixels.
    """
    channels, height, width = net.shape
    misfit = np.zeros((height, width), np.float32)
    sums = np.empty((3, width), np.float32)
    for y in range(height):
        sums[:] = 0
        for channel in range(channels):
            seen, bare = net[channel, y], variance[channel, y]
            lit, unsure, bit = light[channel, y], tolerances[channel, y], np.uint8(1 << channel)
            for x in range(width):
                most = lit[x] + unsure[x]
                grown = most * (gain[channel] + speckle * speckle * most)
                precision = ONE / (bare[x] + grown + _OWN_TOLERANCE * unsure[x] * unsure[x])
                # A clipped pixel says little in a bright spot, but gives dust away in a dim one.
                clipped = (state[y, x] & bit > 0) & (seen[x] < np.float32(3) * most)
                precision = ZERO if clipped | (state[y, x] >= OUTSIDE) else precision
                miss = seen[x] - lit[x]
                sums[0, x] += miss * miss * precision
                sums[1, x] += miss * unsure[x] * precision
                sums[2, x] += unsure[x] * unsure[x] * precision
        for x in range(width):
            misfit[y, x] = sums[0, x] - sums[1, x] * sums[1, x] / (ONE + sums[2, x])
    limit = np.float32(9 * channels + _DIRT_SIGMAS * np.sqrt(18 * channels))
    for y in range(1, height - 1):
        column = sums[0]
        for x in range(width):
            column[x] = misfit[y - 1, x] + misfit[y, x] + misfit[y + 1, x]
        for x in range(width - 2):
            if column[x] + column[x + 1] + column[x + 2] > limit:
                mask[y, x + 1] = DIRT


def paint_circles(profiles: Floats, contrasts: Floats, mask: Array) -> None:
    """Mark spots and their rims. `contrasts` (spot, channel) are heights in units of noise.

    A rim ends where a blurred edge sinks into the noise. Wider haloes fall on the neighbours
    too, and are left to the background.
    """
    xy, radius, edge = np.ascontiguousarray(profiles[:, :2]), profiles[:, RADIUS], profiles[:, EDGE]
    fading = np.sqrt(np.log1p(contrasts.max(axis=1)) / 2.5).clip(0.8, 1.5)
    paint_discs(xy, radius + fading * (edge + np.float32(0.08) * radius), RIM, mask)
    paint_discs(xy, radius.copy(), SPOT, mask)
