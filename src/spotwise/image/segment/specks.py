"""Telling a speck of dust on a site from the spot that belongs there."""

import numpy as np

from spotwise.compiled import kernel
from spotwise.image.profile import BOWL, EDGE, RADIUS, X, Y
from spotwise.image.segment.patch import (
    CHANNELS,
    DX,
    DY,
    HEIGHT,
    MODEL,
    STATE,
    VALUE,
)
from spotwise.model import Floats

_OTHER_COLOUR = 0.1
"""Radians between two colours, in the plane of the first two channels: a ratio of about 1.25."""
_SPECK, _ROUND_SPECK = 0.45, 0.55
"""Something narrower than this share of what its neighbours suggest is taken for dust. A round
thing, such as a pin's mark, may be wider: what is left of a damaged spot is not round."""
_ROUND = 0.7


@kernel
def is_drop(fit: Floats) -> bool:
    """A disc many times as wide as its edge was printed, however small it is for its slide."""
    return bool(fit[RADIUS] > 4 * max(fit[EDGE], 2.0))


@kernel
def is_tiny(fit: Floats, prior: Floats, circularity: float) -> bool:
    expected, spread = prior[0, RADIUS], prior[1, RADIUS]
    share = _ROUND_SPECK if circularity > _ROUND else _SPECK
    return not is_drop(fit) and bool(fit[RADIUS] < min(share * expected, expected - 2.5 * spread))


@kernel
def is_speck(
    patch: Floats, size: int, noise: Floats, fit: Floats, prior: Floats, by_colour: bool
) -> bool:
    """Dust is narrow, soft and peaked, and lies anywhere. A real spot is seldom odd in all ways."""
    narrow = max(prior[0, RADIUS] - fit[RADIUS], 0.0) / prior[1, RADIUS]
    soft = max(fit[EDGE] - prior[0, EDGE], 0.0) / prior[1, EDGE]
    peaked = max(prior[0, BOWL] - fit[BOWL], 0.0) / prior[1, BOWL]
    dx, dy = (fit[X] - prior[0, X]) / prior[1, X], (fit[Y] - prior[0, Y]) / prior[1, Y]
    odd = min(narrow**2, 12.0) + min(soft**2, 12.0) + min(peaked**2, 12.0)
    if not is_drop(fit) and odd > 8 and odd + (dx * dx + dy * dy) / 2 > 20:
        return True
    odd += min(dx * dx + dy * dy, 12.0) / 2
    return bool(odd > 4 and by_colour and _has_two_colours(patch, size, noise, fit, prior))


@kernel
def _has_two_colours(patch: Floats, size: int, noise: Floats, fit: Floats, prior: Floats) -> bool:
    """Whether the expected disc is lit outside the fitted one, and in another colour."""
    peak_red = peak_green = red = green = count = 0.0
    for index in range(size):
        if patch[STATE, index] > 0:
            continue
        dx, dy = patch[DX, index] - prior[0, X], patch[DY, index] - prior[0, Y]
        first, second = patch[CHANNELS, index] / noise[0], patch[CHANNELS + 1, index] / noise[1]
        if patch[MODEL, index] > 0.7:
            peak_red, peak_green = peak_red + first, peak_green + second
        elif dx * dx + dy * dy < prior[0, RADIUS] ** 2 and patch[VALUE, index] < 0.3 * fit[HEIGHT]:
            # The dimmer a pixel, the less of it is the peak's blur.
            share = 1 / (1 + (patch[VALUE, index] / (0.1 * fit[HEIGHT])) ** 2)
            red, green, count = red + share * first, green + share * second, count + share
    brightness = np.sqrt(red * red + green * green)
    if count < 4 or peak_red + peak_green <= 0 or red + green < count:
        return False
    turn = abs(np.arctan2(red, green) - np.arctan2(peak_red, peak_green))
    return bool(turn > _OTHER_COLOUR + 4 * np.sqrt(count) / brightness)
