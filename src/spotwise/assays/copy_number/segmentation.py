"""Circular binary segmentation: the breakpoints at which the level of the ratios changes.

The statistic is that of Olshen et al. (2004,
doi:10.1093/biostatistics/kxh008). It is searched on a grid of widths and then refined, and judged
by its tail approximation in place of permutations, so a search takes linear time. Real arrays
also have waves, which that test takes for changes; breaks that waves explain are undone.
"""

import heapq
import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from spotwise.assays.genome.profiles import probe_noise
from spotwise.assays.robust import robust_sd
from spotwise.model import Floats, Integers

_ALPHA = 0.01
"""The chance that noise splits a chromosome."""
_WIDER = 1.25
_STEPS = 8
"""A stretch is tried at this many offsets within its own width."""
_MIN_BLOCKS = 30
_ROUNDS = 3

Error = Callable[[int], float]
"""The standard error of the mean of so many neighbouring probes."""


def find_breaks(values: Floats, chromosomes: Integers, shortest: int, min_step: float) -> Integers:
    """The index of each segment's first probe, and then the number of probes."""
    sums = np.concatenate([[0], np.cumsum(values - np.median(values))])
    ends = np.flatnonzero(np.diff(chromosomes, prepend=-1, append=-1)).tolist()
    noise = probe_noise(values)
    edges = [_split(sums, first, last, noise, shortest) for first, last in pairwise(ends)]

    def error(width: int) -> float:
        return noise / math.sqrt(width)

    judge: Error = error
    for _ in range(_ROUNDS):
        edges = [_refine(sums, _undo(sums, own, judge, min_step), shortest) for own in edges]
        breaks = np.unique(np.concatenate(edges))
        judge = _wavy_error(sums, breaks, noise)
    return breaks


def _threshold(probes: int) -> float:
    """The z that noise passes somewhere among all stretches with a chance of about _ALPHA."""
    z = 4.0
    for _ in range(3):
        z = math.sqrt(2 * math.log(0.86 * probes * z / math.sqrt(2 * math.pi) / _ALPHA))
    return z


def _split(sums: Floats, first: int, last: int, noise: float, shortest: int) -> list[int]:
    edges, pending = {first, last}, [(first, last)]
    while pending:
        low, high = pending.pop()
        if high - low < 2 * shortest:
            continue
        start, end, height = _best_stretch(sums[low : high + 1], shortest)
        if height > noise * _threshold(high - low):
            cuts = sorted({low, low + start, low + end, high})
            edges.update(cuts)
            pending += pairwise(cuts)
    return sorted(edges)


def _best_stretch(sums: Floats, shortest: int) -> tuple[int, int, float]:
    """The stretch that differs most from the rest, and its z times the noise."""
    count = len(sums) - 1
    bridge = sums - np.linspace(sums[0], sums[-1], count + 1)

    def best_end(fixed: int, low: int, high: int) -> tuple[float, int]:
        widths = np.abs(np.arange(low, high + 1) - fixed)
        squares = (bridge[low : high + 1] - bridge[fixed]) ** 2 / (widths * (1 - widths / count))
        return math.sqrt(squares.max()), low + int(squares.argmax())

    inner, best, width = bridge[shortest : count - shortest + 1], (0.0, 0, 0), shortest
    while width < len(inner):
        step = max(min(width, count - width) // _STEPS, 1)
        rises = np.abs(inner[width::step] - inner[:-width:step])
        at = int(rises.argmax())
        height = rises[at] / math.sqrt(width * (1 - width / count))
        best = max(best, (height, shortest + at * step, shortest + at * step + width))
        width = math.ceil(width * _WIDER)
    height, start, end = best
    if height:
        for _ in range(2):
            height, start = best_end(end, shortest, end - shortest)
            height, end = best_end(start, start + shortest, count - shortest)
    single, cut = best_end(0, shortest, count - shortest)
    return (0, cut, single) if single >= height else (start, end, height)


def _undo(sums: Floats, edges: list[int], error: Error, min_step: float) -> list[int]:
    """Remove breaks, the weakest first, until every step is both certain and large enough."""
    before, after = dict(zip(edges[1:], edges, strict=False)), dict(pairwise(edges))
    needed = _threshold(edges[-1] - edges[0])

    def strength(edge: int) -> float:
        low, high = before[edge], after[edge]
        left, right = edge - low, high - edge
        levels = (sums[edge] - sums[low]) / left, (sums[high] - sums[edge]) / right
        # Within a loss there is less signal, and the log of it is noisier in proportion.
        fainter = 2 ** min(max(-max(levels), 0), 2)
        least = fainter * max(needed * math.hypot(error(left), error(right)), min_step)
        return float(abs(levels[1] - levels[0]) / least)

    current = {edge: strength(edge) for edge in edges[1:-1]}
    queue = sorted((value, edge) for edge, value in current.items())
    while queue and queue[0][0] < 1:
        value, edge = heapq.heappop(queue)
        if current.get(edge) == value:
            del current[edge]
            low, high = before[edge], after[edge]
            after[low], before[high] = high, low
            for neighbour in current.keys() & {low, high}:
                current[neighbour] = strength(neighbour)
                heapq.heappush(queue, (current[neighbour], neighbour))
    return [edges[0], *current, edges[-1]]


def _refine(sums: Floats, edges: list[int], shortest: int) -> list[int]:
    """Move each break to its best place between its neighbours."""
    for n in range(1, len(edges) - 1):
        low, count = edges[n - 1], edges[n + 1] - edges[n - 1]
        left = np.arange(shortest, count - shortest + 1)
        rises = sums[low + left] - sums[low] - left * (sums[low + count] - sums[low]) / count
        edges[n] = low + int(left[np.argmax(rises**2 / (left * (count - left)))])
    return edges


def _wavy_error(sums: Floats, breaks: Integers, noise: float) -> Error:
    """Measure how far the means of 1, 2, 4 and more neighbours stray from their segments."""
    rest = sums - np.interp(np.arange(len(sums)), breaks, sums[breaks])
    widths = 2 ** np.arange(max(len(sums) // _MIN_BLOCKS, 1).bit_length())
    spreads = []
    for width in widths:
        step = max(width // 2, len(sums) // 20_000, 1)
        totals = rest[width::step] - rest[:-width:step]
        spreads.append(robust_sd(totals) / math.sqrt(width))
    scales = np.maximum.accumulate(np.maximum(spreads, noise))
    return lambda width: float(np.interp(width, widths, scales)) / math.sqrt(width)
