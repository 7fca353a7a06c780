"""Dirt, on slides from a second simulator that shares no code with `spotwise.simulate`."""

# mypy: allow-untyped-calls
from collections.abc import Callable
from statistics import geometric_mean

import numpy as np
import polars as pl
from numpy.random import Generator
from scipy import ndimage
from skimage import draw

from benchmarks.circles import in_circles
from benchmarks.measure import Options, print_table
from benchmarks.scoring import compare, score
from spotwise.image.extract import extract
from spotwise.model import Channel, Floats, Scan
from spotwise.settings.image import GridSettings

PITCH, DIAMETER, SIDE = 17.0, 10.0, 20
"""The slide has 2x2 blocks of `SIDE` by `SIDE` spots."""
COUNTS = GridSettings(blocks="2x2", spots=f"{SIDE}x{SIDE}")
_SIZE = int((2 * SIDE + 8) * PITCH)
_SPOTS = 4 * SIDE * SIDE

Dirt = Callable[[Generator, Floats], None]
"""Adds light to a (dye, y, x) picture."""


def _colour(rng: Generator, typical: float, spread: float = 1.0) -> Floats:
    """A brightness in each dye: a third of all dirt shines in only one."""
    colour = typical * rng.lognormal(0, spread) * rng.lognormal(0, 0.5, 2)
    colour[rng.integers(2)] *= 0.03 if rng.random() < 1 / 3 else 1
    return np.asarray(colour[:, None])


def _flakes(rng: Generator, light: Floats) -> None:
    """Flat and sharp-edged, from a pixel to half a spot."""
    for y, x in rng.uniform(0, _SIZE, (_SPOTS // 2, 2)):
        down, across = np.minimum(rng.lognormal(0.5, 0.45, 2), 4.5) + 0.3
        rows, columns = draw.ellipse(y, x, down, across, light.shape[1:], rng.uniform(0, np.pi))
        light[:, rows, columns] += _colour(rng, 5000)


def _grit(rng: Generator, light: Floats) -> None:
    """Precipitated dye: many single pixels, some barely above the noise."""
    for dye in light:
        dye += (rng.random(dye.shape) < 0.004) * rng.lognormal(8, 1, dye.shape)


def _lint(rng: Generator, light: Floats) -> None:
    """Short, curled threads of uneven brightness."""
    for start in rng.uniform(0, _SIZE, (_SPOTS // 40, 2)):
        heading = rng.uniform(0, 7) + np.cumsum(rng.normal(0, 0.1, rng.integers(40, 300)))
        path = start + 0.5 * np.cumsum(np.column_stack([np.sin(heading), np.cos(heading)]), axis=0)
        rows, columns = path[((path >= 0) & (path < _SIZE - 1)).all(axis=1)].astype(int).T
        colour = _colour(rng, 3000, 0.7) * (1 + 0.4 * np.sin(rng.uniform(0, 7) + rows / 9))
        for down, across in ((0, 0), (0, 1), (1, 0)):
            light[:, rows + down, columns + across] += colour


def _stains(rng: Generator, light: Floats) -> None:
    """Dried drops: ragged, flat patches a few spots wide, with a brighter tide line."""
    field = ndimage.gaussian_filter(rng.normal(size=light.shape[1:]), 1.1 * PITCH)
    labels, count = ndimage.label(field > np.quantile(field, 0.88))
    tide = 1 + (ndimage.distance_transform_cdt(labels > 0) <= 2)
    colours = np.hstack([np.zeros((2, 1)), *(_colour(rng, 500, 0.6) for _ in range(count))])
    light += colours[:, labels] * tide


def _clouds(rng: Generator, light: Floats) -> None:
    """Unwashed dye: soft blotches from one to three spots wide."""
    rows, columns = np.ogrid[:_SIZE, :_SIZE]
    for y, x, width in rng.uniform([0, 0, 6], [_SIZE, _SIZE, 24], (_SPOTS // 50, 3)):
        cloud = np.exp(-(((rows - y) / width) ** 2)) * np.exp(-(((columns - x) / width) ** 2))
        light += _colour(rng, 1500, 0.6)[..., None] * cloud


KINDS: dict[str, tuple[Dirt, ...]] = {
    "none": (),
    "flakes": (_flakes,),
    "grit": (_grit,),
    "lint": (_lint,),
    "stains": (_stains,),
    "clouds": (_clouds,),
    "all": (_flakes, _grit, _lint, _stains, _clouds),
}


def dirty_slide(kind: str, seed: int) -> tuple[Scan, pl.DataFrame]:
    """A simulated two-colour scan with one of `KINDS` of dirt, and its truth."""
    rng = np.random.default_rng(seed)
    block, row, column = np.indices((4, SIDE, SIDE), np.int32).reshape(3, -1)
    x = PITCH * (3 + column + block % 2 * (SIDE + 3)) + rng.normal(0, 0.7, _SPOTS)
    y = PITCH * (3 + row + block // 2 * (SIDE + 3)) + rng.normal(0, 0.7, _SPOTS)
    ratio, radius = rng.normal(0, 0.8, _SPOTS), DIAMETER / 2 * rng.lognormal(0, 0.1, _SPOTS)
    amounts = rng.lognormal(7.2, 1.1, _SPOTS) * 2 ** (np.array([[0.5], [-0.5]]) * ratio)
    light = np.zeros((2, _SIZE, _SIZE))
    for spot in range(_SPOTS):
        rows, columns = draw.disk((y[spot], x[spot]), radius[spot] + 2, shape=light.shape[1:])
        distance = np.hypot(rows - y[spot], columns - x[spot]) / radius[spot]
        light[:, rows, columns] += amounts[:, spot, None] * np.exp(-(distance**8))
    light *= np.exp(ndimage.gaussian_filter(rng.normal(0, 0.7, light.shape[1:]), 1.2))
    light += np.array([350, 450])[:, None, None] * np.linspace(0.8, 1.2, _SIZE)
    for dirt in KINDS[kind]:
        dirt(rng, light)
    light = ndimage.gaussian_filter(light, (0, 0.6, 0.6))
    pixels = (15 * rng.poisson(light / 15) + rng.normal(0, 30, light.shape)).clip(0, 65535)
    red, green = pixels.astype(np.uint16)
    place = {"block": block + 1, "row": row + 1, "column": column + 1, "x": x, "y": y}
    truth = pl.DataFrame({**place, "log2_ratio": ratio, "visible": amounts.min(axis=0) > 100})
    return Scan((Channel("red", red), Channel("green", green))), truth


def errors(kind: str, seeds: range) -> tuple[float, float, float | None]:
    """Our RMS error of the log ratio, a circle's at the true centres, and our coverage."""
    ours, usual = [], []
    for scan, truth in (dirty_slide(kind, seed) for seed in seeds):
        ours.append(compare(extract(scan, grid_settings=COUNTS), truth, PITCH))
        usual.append(compare(in_circles(scan, truth, DIAMETER), truth, PITCH))
    scored = score(pl.concat(ours))
    return scored.rms, score(pl.concat(usual)).rms, scored.coverage


def run(options: Options) -> None:
    rows, ratios = [], []
    for kind in KINDS:
        ours, usual, coverage = errors(kind, range(options.seeds))
        rows.append([kind, f"{ours:.3f}", f"{usual:.3f}", f"{ours / usual:.2f}", f"{coverage:.1%}"])
        ratios += [ours / usual] if KINDS[kind] else []
    rows.append(["geometric mean of the dirty", "", "", f"{geometric_mean(ratios):.2f}", ""])
    header = ("dirt", "RMS", "circle's", "ratio", "95% coverage")
    print_table("A second simulator's dirt, whatever the flags", header, rows)
