"""How well blocks at given origins explain the blobs, as log odds against no spots at all."""

from dataclasses import dataclass, replace

import numpy as np

from spotwise.compiled import kernel
from spotwise.image.grid.blobs import Blobs
from spotwise.image.grid.lattice import Lattice
from spotwise.image.grid.sites import EMPTY, Sites
from spotwise.model import Array, Booleans, Floats, Integers
from spotwise.threads import chunks, in_threads

FINE = 6
"""Samples a step. Even, so that staggered sites fall on samples."""
REACH = 13
"""Samples each way that a block is slid: two steps and a little."""
_WIDE = 32
"""A window's rows are padded to this, which vectorises."""
_JITTER = 0.14
"""How far printed spots stray from their sites, in steps."""
_LEAST_CHANCE = 0.005
_COARSE = 2
"""Samples to a cell of the chart that says which block lies where."""


@dataclass(frozen=True)
class Evidence:
    """Origins and shifts below are whole samples, (x, y)."""

    sites: Sites
    lattice: Lattice
    blobs: Blobs
    steps: Floats
    """The blobs in steps from `corner`."""
    corner: Floats
    presence: Array
    """uint8: each blob painted as a small bell, so that a near miss counts for part."""
    offsets: Integers
    """Of each site from its block's origin."""

    def samples(self, steps: Floats) -> Integers:
        return np.asarray(np.rint((steps - self.corner) * FINE), np.int64)

    def pixels(self, origins: Array) -> Floats:
        return np.asarray((origins / FINE + self.corner) @ self.lattice.basis)


def gather(sites: Sites, lattice: Lattice, blobs: Blobs) -> Evidence:
    steps = lattice.coordinates(blobs.xy).astype(np.float32)
    border = _WIDE / FINE + 2
    corner = steps.min(axis=0) - border
    steps -= corner
    width, height = ((steps.max(axis=0) + border) * FINE).astype(int)
    presence = _painted(steps, blobs, (height, width))
    offsets = (lattice.sites(sites.row, sites.column) * FINE).astype(np.int32)
    return Evidence(sites, lattice, blobs, steps, corner, presence, offsets)


def with_blobs_moved(evidence: Evidence, moves: Floats) -> Evidence:
    """The same evidence with each blob moved by up to a step and a half."""
    steps = evidence.steps + moves.clip(-1.5, 1.5)
    presence = _painted(steps, evidence.blobs, evidence.presence.shape)
    return replace(evidence, steps=steps, presence=presence)


def _painted(steps: Floats, blobs: Blobs, shape: tuple[int, ...]) -> Array:
    presence = np.zeros(shape, np.uint8)
    _paint(steps * FINE, blobs.presence, presence)
    return presence


def owners(evidence: Evidence, origins: Integers, margin: float = 0.5) -> Integers:
    """The block that each blob lies in, to within `margin` steps of its outer spots, or -1."""
    x, y = (evidence.steps * FINE / _COARSE).astype(int).T
    return np.asarray(_chart(evidence, origins, margin)[y, x])


def _chart(evidence: Evidence, origins: Integers, margin: float) -> Integers:
    stagger = evidence.lattice.sites(np.array(1), np.array(1)) - 1
    low = origins / FINE + np.minimum(stagger, 0) - margin
    high = origins / FINE + evidence.sites.shapes - 1 + np.maximum(stagger, 0) + margin
    chart = np.full(evidence.presence[::_COARSE, ::_COARSE].shape, -1, np.int16)
    boxes = np.maximum(np.rint(np.hstack([low, high]) * FINE / _COARSE), 0).astype(int)
    for block, (left, top, right, bottom) in enumerate(boxes):
        chart[top:bottom, left:right] = block
    return chart


def nearest_owners(evidence: Evidence, origins: Integers, lines: int) -> Integers:
    """As `owners`, but a blob up to `lines` outside all blocks goes to the nearest."""
    owner = owners(evidence, origins)
    for line in range(1, lines + 1):
        owner = np.where(owner >= 0, owner, owners(evidence, origins, line + 0.5))
    return owner


def chance(evidence: Evidence, origins: Integers) -> float:
    """The mean presence at a site where nothing was printed, from the dust round the blocks."""
    around = _chart(evidence, origins, 4) >= 0
    around &= _chart(evidence, origins, 0.8) < 0
    samples = evidence.presence[::_COARSE, ::_COARSE][around]
    return float(np.clip(samples.sum() / 255 / max(len(samples), 1), _LEAST_CHANCE, 0.15))


def at_sites(evidence: Evidence, origins: Integers) -> Floats:
    """The presence at each site."""
    count = len(evidence.offsets)
    return shifted_sums(
        evidence, origins, np.zeros((1, 2), int), np.arange(count, dtype=np.int32), count
    )[:, 0]


def shifted_sums(
    evidence: Evidence,
    origins: Integers,
    shifts: Integers,
    group: Integers,
    groups: int,
    weights: Floats | None = None,
) -> Floats:
    """(group, shift): the weighted presence in each group of sites, with all blocks shifted."""
    sums = np.zeros((groups, len(shifts)))
    _add_shifted(
        evidence.presence,
        evidence.offsets,
        evidence.sites.starts,
        np.ascontiguousarray(origins, np.int64),
        np.ascontiguousarray(shifts, np.int64),
        group.astype(np.int32),
        np.ones(len(group), np.float32) if weights is None else weights.astype(np.float32),
        sums,
    )
    return sums / 255


def slide(evidence: Evidence, origins: Integers, weights: Floats) -> Floats:
    """(block, y, x): each block's weighted presence at every shift within `REACH`."""
    side, starts = 2 * REACH + 1, evidence.sites.starts
    scores = np.zeros((len(origins), side, side), np.float32)
    weights = (weights / 255).astype(np.float32)

    def score(blocks: slice) -> None:
        for block in range(blocks.start, blocks.stop):
            own = slice(starts[block], starts[block + 1])
            left, top = origins[block] - REACH
            _correlate(
                evidence.presence, evidence.offsets[own], weights[own], left, top, scores[block]
            )

    in_threads(score, chunks(len(origins), max(1, 20_000 * len(origins) // len(weights))))
    return scores


def expected_presence(
    sites: Sites, seen: Floats, floor: float, shown: Booleans
) -> tuple[Floats, Floats]:
    """What each site should show, by its kind alone and by the same site in the other blocks too.

    Blocks printed from the same plates are lit alike: dilution series, landmarks, blank rows.
    """
    kind = np.where(shown, sites.kind, EMPTY)
    by_kind = np.bincount(kind, seen, 3) / np.maximum(np.bincount(kind, minlength=3), 1)
    by_kind[EMPTY] = min(by_kind[EMPTY], by_kind[1:].max())
    expected = by_kind[kind]
    if len(sites.shapes) > 1:
        place = sites.row.astype(np.int64) * sites.shapes[:, 0].max() + sites.column
        surprise = seen - expected
        others = np.bincount(place)[place] - 1
        shared = (np.bincount(place, surprise)[place] - surprise) / np.maximum(others, 1)
        # The slope of a site on the others is how far they can be trusted.
        expected += shared * np.clip(shared @ surprise / max(shared @ shared, 1e-9), 0, 1)
    return by_kind.clip(floor, 0.85)[kind], expected.clip(floor, 0.85)


def log_odds_weights(expected: Floats, floor: float) -> Floats:
    """What one spot seen at a site adds to the log odds."""
    return np.asarray(np.log(expected / (1 - expected) * (1 - floor) / floor))


def divergence(mean: Floats, floor: float) -> Floats:
    """The log odds, for each site, that sites with this mean presence hold printed spots."""
    mean = np.clip(mean, floor, 0.999)
    return np.asarray(mean * np.log(mean / floor) + (1 - mean) * np.log((1 - mean) / (1 - floor)))


@kernel
def _paint(samples: Floats, presence: Floats, out: Array) -> None:
    spread = -0.5 / (_JITTER * FINE) ** 2
    across = np.empty(5)
    for blob in range(len(presence)):
        x, y = samples[blob, 0], samples[blob, 1]
        left, top = int(x - 1.5), int(y - 1.5)
        for dx in range(5):
            across[dx] = np.exp(spread * (left + dx - x) ** 2)
        for row in range(top, top + 5):
            height = 255 * presence[blob] * np.exp(spread * (row - y) ** 2)
            for dx in range(5):
                out[row, left + dx] = max(out[row, left + dx], np.uint8(height * across[dx]))


@kernel
def _correlate(
    presence: Array, offsets: Integers, weights: Floats, left: int, top: int, scores: Floats
) -> None:
    """Add each site's window of the map to `scores`."""
    side, width = len(scores), presence.shape[1]
    flat, window = presence.reshape(-1), np.empty(side * _WIDE, np.uint8)
    # Copied into one run, a window can be added in one long loop.
    sums = np.zeros(side * _WIDE, np.float32)
    for site in range(len(weights)):
        x, y, weight = left + offsets[site, 0], top + offsets[site, 1], weights[site]
        # The map has a blank border as wide as a window, so those that cross its edge are empty.
        if weight == 0 or min(x, y, width - x - _WIDE, presence.shape[0] - y - side) < 0:
            continue
        for dy in range(side):
            source, target = flat[(y + dy) * width + x :], window[dy * _WIDE :]
            for dx in range(_WIDE):
                target[dx] = source[dx]
        for index in range(len(sums)):
            sums[index] += weight * np.float32(window[index])
    for dy in range(side):
        for dx in range(side):
            scores[dy, dx] = sums[dy * _WIDE + dx]


@kernel
def _add_shifted(
    presence: Array,
    offsets: Integers,
    starts: Integers,
    origins: Integers,
    shifts: Integers,
    group: Integers,
    weights: Floats,
    sums: Floats,
) -> None:
    height, width = presence.shape
    for block in range(len(origins)):
        for site in range(starts[block], starts[block + 1]):
            left, top = origins[block, 0] + offsets[site, 0], origins[block, 1] + offsets[site, 1]
            target, weight = sums[group[site]], weights[site]
            for shift in range(len(shifts)):
                x, y = np.uint64(left + shifts[shift, 0]), np.uint64(top + shifts[shift, 1])
                if x < np.uint64(width) and y < np.uint64(height):
                    target[shift] += weight * presence[y, x]
