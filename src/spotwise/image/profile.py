"""What a spot looks like: a disc with a soft edge, flat, domed or dished like a doughnut."""

import numpy as np
import polars as pl

from spotwise.compiled import kernel
from spotwise.image.tiles import span
from spotwise.model import Floats

COLUMNS = ("x", "y", "radius", "edge", "bowl", "roughness")
"""A row of a `profiles` array. `edge` is half the width of the slope, in pixels; `bowl` is the
rim's height less the centre's, and `roughness` the scatter round the profile, both relative."""
X, Y, RADIUS, EDGE, BOWL, ROUGHNESS = range(len(COLUMNS))

ZERO, QUARTER, HALF, ONE, TWO = np.array([0, 0.25, 0.5, 1, 2], np.float32)
"""Plain literals would make the compiler widen float32 loops to float64."""
_FAINT = np.float32(0.1)


def profiles_of(spots: pl.DataFrame, channels: int) -> tuple[Floats, Floats]:
    """The (spot, `COLUMNS`) profiles and (spot, channel) heights in a table of segments."""
    heights = spots.select(f"height_{channel}" for channel in range(channels))
    return spots.select(COLUMNS).to_numpy(order="c"), heights.to_numpy(order="c")


@kernel
def slope(u: np.float32) -> np.float32:
    """The soft edge: 0 at -1, rising smoothly to 1 at 1."""
    return np.float32(HALF + QUARTER * u * (TWO + ONE - u * u))


@kernel
def shape(
    distance: np.float32, radius: np.float32, edge: np.float32, bowl: np.float32
) -> np.float32:
    """Relative brightness at a distance from the centre; about 1 on average within the radius."""
    outward = min(distance * distance / (radius * radius), ONE)
    disc = slope(min(max((radius - distance) / edge, -ONE), ONE))
    return np.float32(disc * (ONE + bowl * (outward - HALF)))


@kernel
def tolerance(
    distance: np.float32, radius: np.float32, edge: np.float32, roughness: np.float32
) -> np.float32:
    """How far a real spot may differ from `shape`: most at the edge, and fading beyond it."""
    away = (distance - radius) / (edge + _FAINT * radius)
    fade = ONE / (ONE + HALF * away * away)
    fade *= fade
    return max(roughness if away < 0 else ZERO, max(roughness, QUARTER) * fade * fade)


def render(
    profiles: Floats, heights: Floats, noise: Floats, limit: float, size: tuple[int, ...]
) -> tuple[Floats, Floats]:
    """Spots' expected light, and the tolerance for it, as two (channel, y, x) pictures."""
    light, tolerances = np.zeros((2, *size), np.float32)
    _render(
        np.ascontiguousarray(profiles[:, : len(COLUMNS)]), heights, noise, limit, light, tolerances
    )
    return light, tolerances


# Compiled: with numpy.add.at, a run takes 1.8 times as long.
@kernel
def _render(
    profiles: Floats,
    heights: Floats,
    noise: Floats,
    limit: float,
    light: Floats,
    tolerances: Floats,
) -> None:
    channels, height, width = light.shape
    side = int(2 * limit) + 2
    # One spot's square in a single run, because its rows are too short to vectorise.
    square = np.empty((3, side * side + 32), np.float32)
    distances, shapes, spreads = square[0], square[1], square[2]
    distances[:] = 0
    for spot in range(len(profiles)):
        x, y, radius, edge, bowl, roughness = profiles[spot]
        outer = _reach(profiles[spot], heights[spot], noise, limit)
        (left, right), (top, bottom) = span(x, outer, width), span(y, outer, height)
        first, across, down = np.uint64(left), np.uint64(right - left), np.uint64(bottom - top)
        for row in range(down):
            dy = np.float32(top) + np.float32(row) - y
            for step in range(across):
                dx = np.float32(left) + np.float32(np.int32(step)) - x
                distances[row * across + step] = dx * dx + dy * dy
        for index in range((int(across * down) + 31) // 32 * 32):
            distance = np.sqrt(distances[index])
            shapes[index] = shape(distance, radius, edge, bowl)
            spreads[index] = tolerance(distance, radius, edge, roughness)
        for channel in range(channels):
            scale = heights[spot, channel]
            for row in range(down):
                at, line = row * across, np.uint64(top) + row
                for step in range(across):
                    light[channel, line, first + step] += scale * shapes[at + step]
                for step in range(across):
                    tolerances[channel, line, first + step] += scale * spreads[at + step]


@kernel
def _reach(profile: Floats, heights: Floats, noise: Floats, limit: float) -> float:
    """The distance at which the tolerance for a spot falls to a tenth of the noise."""
    contrast = 0.0
    for channel in range(len(heights)):
        contrast = max(contrast, heights[channel] / noise[channel])
    fade = (10 * contrast * max(profile[ROUGHNESS], 0.25)) ** 0.25
    away = np.sqrt(2 * max(fade - 1, 0.0)) * (profile[EDGE] + 0.1 * profile[RADIUS])
    return float(min(profile[RADIUS] + max(away, profile[EDGE]), limit))
