"""What the image stages' compiled kernels save: a whole run, were each a library's calls.

Each stand-in does no more than its kernel and usually much less, and its time is added. Those
that work spot by spot are timed on a sample and scaled up.
"""

# mypy: allow-untyped-calls
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import ndimage, optimize
from skimage import draw, transform

from benchmarks.measure import Options, print_table
from spotwise.image.extract import extract
from spotwise.image.tiles import squares
from spotwise.model import Floats
from spotwise.simulate.slide import CONDITIONS, simulate_slide

_SAMPLE = 100


def _seconds(work: Callable[[], object]) -> float:
    work()
    start = time.process_time()
    work()
    return time.process_time() - start


def _disc(distance: Floats, radius: float = 4.5, edge: float = 1.2) -> Floats:
    u = np.clip((radius - distance) / edge, -1, 1)
    return np.asarray(0.5 + 0.25 * u * (3 - u * u))


def run(options: Options) -> None:
    slide = simulate_slide(replace(CONDITIONS["plain"], rows=15, columns=25), 0)
    whole = _seconds(lambda: extract(slide.scan, slide.layout))
    pixels = slide.scan.channels[0].pixels.astype(np.float32)
    xy, shape = slide.truth.select("x", "y").to_numpy(), pixels.shape
    y, x, distance = squares(xy, 8, shape)
    rows, columns = np.indices(shape) // 15
    cells = rows * shape[1] // 15 + columns
    coarse, labels, each = pixels[::15, ::15], np.unique(cells), len(xy) / _SAMPLE
    dy, dx = np.mgrid[-8:9, -8:9]

    def fit() -> None:
        for patch in pixels[y[:_SAMPLE], x[:_SAMPLE]] - np.median(coarse):

            def misfit(p: Floats, patch: Floats = patch) -> Floats:
                return np.ravel(p[0] * _disc(np.hypot(dx - p[1], dy - p[2]), p[3]) - patch) / 150

            optimize.least_squares(misfit, [patch[8, 8], 0, 0, 4.5], loss="cauchy", max_nfev=8)

    def render() -> None:
        np.add.at(np.zeros(shape, np.float32), (y, x), _disc(squares(xy, 8, shape)[2]))

    def project() -> None:
        for patch in pixels[squares(xy[:_SAMPLE], 18, shape)[:2]]:
            transform.radon(patch, np.arange(0, 180, 7.5), circle=False)

    def describe() -> None:
        around = pixels[squares(xy, 13, shape)[:2]].reshape(len(xy), -1)
        np.ma.median(np.ma.masked_greater(around, 1500), axis=1)

    def rings() -> None:
        down, across, away = squares(xy, 10, shape)
        sectors = np.ones((8, away[0].size), np.float32)
        (pixels[down, across] * (cells[down, across] > 0)).reshape(len(xy), -1) @ sectors.T

    # The last number is how often a run on two channels does that work.
    stand_ins: list[tuple[str, str, Callable[[], object], float]] = [
        ("interpolation", "ndimage.shift", lambda: ndimage.shift(pixels, 0.3, order=1), 10),
        ("background raster", "ndimage.zoom", lambda: ndimage.zoom(coarse, 15, order=1), 8),
        ("cell statistics", "ndimage.variance", lambda: ndimage.variance(pixels, cells, labels), 8),
        ("profile fit", "optimize.least_squares", fit, each),
        ("rendering", "numpy.add.at", render, 8),
        ("discs", "draw.disk", lambda: [draw.disk(at, 5) for at in xy[:_SAMPLE]], 4 * each),
        ("dirt", "ndimage.uniform_filter", lambda: ndimage.uniform_filter(pixels**2 / 3, 3), 4),
        ("rings", "numpy", rings, 3),
        ("streaks", "transform.radon", project, 0.05 * each),
        ("weighted sums", "numpy", lambda: (pixels[y, x] * _disc(distance)).sum(axis=(1, 2)), 10),
        ("GenePix's medians", "numpy.ma.median", describe, 2),
    ]
    print_table(
        "CPU time of `extract` on 6,000 spots, warm, with a library in a kernel's place",
        ("kernel", "stand-in", "times as long"),
        ([a, b, f"{1 + times * _seconds(work) / whole:.1f}"] for a, b, work, times in stand_ins),
    )
