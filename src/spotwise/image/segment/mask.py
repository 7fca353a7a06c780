"""What each pixel is: bare glass, a spot's rim, a spot, or dirt."""

import numpy as np

from spotwise.compiled import kernel
from spotwise.image.picture import OUTSIDE
from spotwise.image.profile import EDGE, ONE, RADIUS, ZERO
from spotwise.image.tiles import span
from spotwise.model import Array, Floats, Pixel

BACKGROUND, RIM, SPOT, DIRT = (np.uint8(value) for value in Pixel)

_DIRT_SIGMAS = 9.0
_BULK, _TAIL = 0.8, 4.0
"""Sound pixels may have `_TAIL` times the misfit at the quantile `_BULK`."""
_BRIGHTNESSES = (0.5, 4, 16, 64)
"""In units of noise: the bounds of the classes of pixels that are compared."""
_SAMPLE = 4000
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


def mark_dirt(misfit: Floats, light: Floats, noise: Floats, mask: Array) -> None:
    """Mark as dirt the pixels whose misfit is beyond both noise and what is usual on this slide.

    Compression, clipping and grain give real scans heavier tails than any noise model has. But dirt
    is rare, so the bulk of the pixels of each brightness shows how far sound ones stray.

    Parameters
    ----------
    misfit
        What `pixel_misfit` returns.
    light
        (channel, y, x): the spots' expected light.
    noise
        Each channel's typical noise.
    mask
        Changed in place.
    """
    freedom = 9 * len(light)
    suspects = np.flatnonzero(misfit > freedom + _DIRT_SIGMAS * np.sqrt(2 * freedom))
    if not len(suspects):
        return
    sample = np.arange(0, misfit.size, 1 + 2 * (misfit.size // (2 * _SAMPLE)))
    misfits, lights = misfit.ravel(), light.reshape(len(light), -1)
    contrasts = ((1 / noise) @ lights.take(pixels, axis=1) for pixels in (suspects, sample))
    suspected, sampled = (np.searchsorted(_BRIGHTNESSES, contrast) for contrast in contrasts)
    for brightness in np.unique(suspected):
        usual = np.sort(misfits[sample[sampled == brightness]])
        limit = _TAIL * usual[int(_BULK * len(usual))] if len(usual) >= 50 else 0
        mask.flat[suspects[(suspected == brightness) & (misfits[suspects] > limit)]] = DIRT


# Compiled: with ndimage.uniform_filter, a run takes at least 1.2 times as long.
@kernel
def pixel_misfit(
    net: Floats,
    state: Array,
    variance: Floats,
    light: Floats,
    tolerances: Floats,
    gain: Floats,
    speckle: np.float32,
) -> Floats:
    """How far each pixel is from what the spots and the background explain.

    A spot's own unevenness is the same in all dyes and gets generous room; a change of colour gets
    only the room that noise needs. That is a Mahalanobis distance, summed over 3 x 3 pixels.
    """
    channels, height, width = net.shape
    # The last three rows of single pixels' misfits.
    misfit, summed = np.zeros((3, width), np.float32), np.zeros((height, width), np.float32)
    sums = np.empty((4, width), np.float32)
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
                sums[3, x] += (miss + most) * np.sqrt(precision)
        for x in range(width):
            distance = sums[0, x] - sums[1, x] * sums[1, x] / (ONE + sums[2, x])
            # Glass that is darker than the smooth background lies beside a stain, and is clean.
            misfit[y % 3, x] = distance if sums[3, x] > 0 else ZERO
        if y >= 2:
            column, out = sums[0], summed[y - 1, 1:]
            for x in range(width):
                column[x] = misfit[0, x] + misfit[1, x] + misfit[2, x]
            for x in range(width - 2):
                out[x] = column[x] + column[x + 1] + column[x + 2]
    return summed


def paint_circles(profiles: Floats, contrasts: Floats, mask: Array) -> None:
    """Mark spots and their rims. `contrasts` (spot, channel) are heights in units of noise.

    A rim ends where a blurred edge sinks into the noise. Wider haloes fall on the neighbours
    too, and are left to the background.
    """
    xy, radius, edge = np.ascontiguousarray(profiles[:, :2]), profiles[:, RADIUS], profiles[:, EDGE]
    fading = np.sqrt(np.log1p(contrasts.max(axis=1)) / 2.5).clip(0.8, 1.5)
    paint_discs(xy, radius + fading * (edge + np.float32(0.08) * radius), RIM, mask)
    paint_discs(xy, radius.copy(), SPOT, mask)
