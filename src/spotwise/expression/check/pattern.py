"""The pattern of brightness that the slides of one print share, and how to compare two of them.

How bright a spot is depends mostly on what was printed there, and little on the sample. A pattern
is an array of (blocks, rows, columns) with a mean of 0, and with 0 where nothing was measured.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.ndimage import uniform_filter

from spotwise.model import Array, Floats

Shift = tuple[int, int]
"""Rows down and columns to the right."""
Turn = tuple[int, bool]
"""Degrees clockwise, and whether left and right are then swapped."""

TURNS: tuple[Turn, ...] = tuple(
    (turn, mirror) for mirror in (False, True) for turn in (0, 180, 90, 270)
)
ALIKE = 0.25
"""Real slides of one print correlate by 0.6 to 0.99, and those of different prints by about 0.1."""
TIGHT = 0.5
"""How alike slides must be before one that differs from them is faulted."""
MIN_Z = 4.0
"""Standard errors by which two correlations must differ. A project makes thousands of tests."""


def brightness(net: Floats) -> Floats:
    """Net intensities as logs above the typical spot and linear below it, where noise rules.

    Parameters
    ----------
    net
        Each spot's foreground less its background.
    """
    sizes = np.abs(net[np.isfinite(net) & (net != 0)])
    return np.asarray(np.arcsinh(net / (np.median(sizes) if len(sizes) else 1)))


def high_pass(values: Floats, window: int) -> Floats:
    """Subtract the local mean, since gradients would correlate at any shift. NaN gives 0.

    Parameters
    ----------
    values
        (blocks, rows, columns).
    window
        The side of the square that is averaged, in spots.
    """
    known = np.isfinite(values)
    sums, counts = (
        uniform_filter(part.astype(np.float32), (1, window, window), mode="constant")
        for part in (np.where(known, values, 0), known)
    )
    return np.where(known, values - sums / np.maximum(counts, 1e-6), 0).astype(np.float32)


def correlation(first: Floats, second: Floats, axis: tuple[int, ...] | None = None) -> Floats:
    """The correlation of two patterns, over the spots that both have; 0 if they share none.

    Parameters
    ----------
    first, second
        The patterns.
    axis
        The axes to sum over. By default, all.
    """
    products = (first * second).sum(axis, np.float64)
    sizes = (first**2 * (second != 0)).sum(axis, np.float64)
    sizes = sizes * (second**2 * (first != 0)).sum(axis, np.float64)
    return np.asarray(products / np.sqrt(np.maximum(sizes, 1e-30)))


def correlations(rows: Floats) -> Floats:
    """The correlation matrix of some patterns.

    Parameters
    ----------
    rows
        A flattened pattern in each row.
    """
    units = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-15)
    return np.asarray(units @ units.T)


def largest_group(pairwise: Floats, least: float) -> Array:
    """Marks the slide that resembles the most others, and those others. A tie goes to the first.

    Parameters
    ----------
    pairwise
        The slides' correlation matrix.
    least
        The correlation above which two slides resemble each other.
    """
    alike = (pairwise > least) | np.eye(len(pairwise), dtype=bool)
    return np.asarray(alike[alike.sum(axis=1).argmax()])


def surely_exceeds(high: Floats | float, low: Floats | float, spots: Array | int) -> Array:
    """Whether one correlation significantly exceeds another, by Fisher's z test.

    Parameters
    ----------
    high, low
        The correlations.
    spots
        How many spots they rest on.
    """
    lead = np.arctanh(np.clip(high, -0.99, 0.99)) - np.arctanh(np.clip(low, -0.99, 0.99))
    return np.asarray(lead * np.sqrt(np.maximum(spots - 3, 0) / 2) > MIN_Z)


def shifted(pattern: Floats, shift: Shift) -> Floats:
    """A pattern with each spot moved within its block. What moves in from outside is 0.

    Parameters
    ----------
    pattern
        A slide's pattern, as (blocks, rows, columns).
    shift
        Rows down and columns to the right.
    """
    moved = np.zeros_like(pattern)
    target, source = (
        (..., *(slice(max(sign * n, 0), min(sign * n, 0) or None) for n in shift))
        for sign in (1, -1)
    )
    moved[target] = pattern[source]
    return moved


def shifts(shape: tuple[int, ...], reach: Shift) -> list[Shift]:
    """No shift, and then every shift within reach that keeps half a block's lines in it.

    Parameters
    ----------
    shape
        The pattern's shape.
    reach
        The largest shift, in rows and in columns.
    """
    ranges = (min(far, size // 2) for far, size in zip(reach, shape[1:], strict=True))
    found = product(*(range(-far, far + 1) for far in ranges))
    return sorted(((rows, columns) for rows, columns in found), key=lambda s: abs(s[0]) + abs(s[1]))


def turned(picture: Array, turn: Turn) -> Array:
    """The first two axes of a picture, turned as the settings `turn` and `mirror` turn a scan.

    Parameters
    ----------
    picture
        An array of two axes or more.
    turn
        Degrees clockwise, and whether left and right are then exchanged.
    """
    picture = np.rot90(picture, -turn[0] // 90)
    return picture[:, ::-1] if turn[1] else picture


def compose_turns(first: Turn, second: Turn) -> Turn:
    """The one turn that does both.

    Parameters
    ----------
    first, second
        The turns, in the order that they are made.
    """
    corners = np.arange(4).reshape(2, 2)
    both = turned(turned(corners, first), second)
    return next(turn for turn in TURNS if np.array_equal(turned(corners, turn), both))


def orientations(pattern: Array) -> Iterator[tuple[Turn, Array]]:
    """The pattern of the same scan, had it been turned or mirrored before it was gridded.

    A table does not say how its blocks are arranged, so each arrangement is tried.

    Parameters
    ----------
    pattern
        A slide's pattern, as (blocks, rows, columns).
    """
    count, rows, columns = pattern.shape
    for down in (n for n in range(1, count + 1) if count % n == 0):
        slide = pattern.reshape(down, count // down, rows, columns).swapaxes(1, 2)
        # A quarter turn leaves a grid that fits only on a square of square blocks.
        square = down**2 == count and rows == columns
        for turn in TURNS[1:]:
            if turn == (180, False) and down > 1:
                continue
            if square or turn[0] % 180 == 0:
                picture = turned(slide.reshape(down * rows, -1), turn)
                yield turn, picture.reshape(slide.shape).swapaxes(1, 2).reshape(pattern.shape)
