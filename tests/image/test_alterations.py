"""A scan that is altered as real ones differ must keep the address of every spot."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage, spatial, stats
from skimage import draw, transform

from spotwise.formats.scans.scan import read_scan
from spotwise.image.grid import find_grid
from spotwise.image.picture import prepare
from spotwise.model import POSITION, Flag, Scan
from spotwise.settings.image import GridSettings, ScanSettings
from spotwise.simulate.slide import SlideSpec, simulate_slide


@dataclass(frozen=True)
class Case:
    scan: Scan
    settings: GridSettings
    addresses: np.ndarray
    places: np.ndarray
    """(spots, 2) of x and y."""
    pitch: float
    dark: bool = False

    def repainted(self, paint, **changes):
        def channel(old):
            pixels = paint(old.pixels.astype(float)).clip(0, np.iinfo(old.pixels.dtype).max)
            return replace(old, pixels=np.ascontiguousarray(pixels.round(), old.pixels.dtype))

        return replace(self, scan=Scan(tuple(map(channel, self.scan.channels))), **changes)


def grid_of(scan, settings):
    return find_grid(prepare(scan, ScanSettings()), None, settings)[0]


def crop(case, rng):
    """To within a pitch of the outer spots."""
    slack = rng.uniform(0.5, 1, (2, 2)) * case.pitch
    left, top = (case.places.min(axis=0) - slack[0]).clip(0).astype(int)
    right, bottom = (case.places.max(axis=0) + slack[1] + 1).astype(int)
    return case.repainted(lambda p: p[top:bottom, left:right], places=case.places - (left, top))


def moved(case, matrix):
    """Onto a canvas that holds the whole picture, with the usual grey in its corners."""
    height, width = case.scan.shape
    corners = np.array([(0, 0), (width, 0), (0, height), (width, height)]) @ matrix.T
    full = np.eye(3)
    full[:2] = np.column_stack([matrix, -corners.min(axis=0)])
    move = transform.AffineTransform(full)
    shape = np.ptp(corners, axis=0)[::-1].astype(int)
    return case.repainted(
        lambda p: transform.warp(p, move.inverse, output_shape=shape, cval=np.median(p)),
        places=move(case.places),
        pitch=case.pitch * np.linalg.norm(matrix, axis=0).min(),
    )


def scale(case, rng):
    return moved(case, np.diag(rng.uniform(0.7, 1.6) * np.array([1, rng.uniform(0.9, 1.1)])))


def tilt(case, rng):
    turn = transform.EuclideanTransform(rotation=np.radians(rng.uniform(-5, 5)))
    return moved(case, turn.params[:2, :2])


def clutter(case, rng):
    """Digits and a column of reference spots in a new margin, and stray spots all over."""
    height, width = case.scan.shape
    room = int(8 * case.pitch)
    label = Image.new("L", (width + room, height))
    digits = "\n".join(map(str, rng.integers(100, 1000, 40)))
    font = ImageFont.load_default(rng.uniform(1.2, 2.4) * case.pitch)
    ImageDraw.Draw(label).text((width + 3 * case.pitch, 0), digits, 255, font)
    ink = np.array(label) / 255
    references = [(height / 2 + 2 * n * case.pitch, width + case.pitch) for n in range(-2, 2)]
    for centre in [*references, *rng.uniform(0, (height, width), (len(case.places) // 40, 2))]:
        ink[draw.disk(centre, 0.3 * case.pitch, shape=ink.shape)] = 1

    def paint(pixels):
        padded = np.pad(pixels, ((0, 0), (0, room)), constant_values=np.median(pixels))
        level = np.percentile(pixels, 0.5 if case.dark else 99.5)
        return padded + ndimage.gaussian_filter(ink, 0.7) * (level - padded)

    return case.repainted(paint)


def drift(case, rng):
    """The pitch grows ever faster down the picture, by 10 to 25% in all."""
    height, width = case.scan.shape
    old = np.arange(height)
    new = old + rng.uniform(0.1, 0.25) * old**3 / (3 * height**2)
    source = np.meshgrid(np.interp(np.arange(new[-1]), new, old), np.arange(width), indexing="ij")
    x, y = case.places.T
    return case.repainted(
        lambda p: ndimage.map_coordinates(p, source, order=1),
        places=np.column_stack([x, np.interp(y, old, new)]),
    )


def blank_most(case, rng):
    """70 to 85% of the spots go. The three strongest of each outer line stay, to fix the edges."""
    gone = rng.random(len(case.places)) < rng.uniform(0.7, 0.85)
    smooth = ndimage.gaussian_filter(case.scan.channels[0].pixels.astype(float), case.pitch / 6)
    strength = ndimage.map_coordinates(smooth, case.places.T[::-1], order=0) * (-1) ** case.dark
    block, *lines = case.addresses.T
    for number in np.unique(block):
        for line in lines:
            for end in (1, line.max()):
                outer = np.flatnonzero((block == number) & (line == end))
                gone[outer[np.argsort(strength[outer])[-3:]]] = False
    shape = case.scan.shape
    distance, nearest = spatial.KDTree(case.places).query(np.indices(shape)[::-1].reshape(2, -1).T)
    covered = (gone[nearest] & (distance < 0.7 * case.pitch)).reshape(shape)
    between = ((distance > 0.55 * case.pitch) & (distance < 0.8 * case.pitch)).reshape(shape)
    share = ndimage.gaussian_filter(1.0 * between, case.pitch / 2).clip(1e-9)

    def paint(pixels):
        background = ndimage.gaussian_filter(pixels * between, case.pitch / 2) / share
        noise = stats.median_abs_deviation(np.diff(pixels), axis=None, scale="normal") / np.sqrt(2)
        return np.where(covered, rng.normal(background, noise), pixels)

    return case.repainted(paint)


def everything(case, rng):
    for alter in (blank_most, drift, crop, clutter, tilt, scale):
        case = alter(case, rng)
    return case


ALTERATIONS = [crop, scale, tilt, clutter, drift, blank_most, everything]


def assert_same_addresses(case):
    spots = grid_of(case.scan, case.settings).spots
    assert np.array_equal(spots.select(POSITION).to_numpy(), case.addresses)
    offsets = np.linalg.norm(spots.select("x", "y").to_numpy() - case.places, axis=1) / case.pitch
    assert offsets.max() < 0.5, f"{np.sum(offsets >= 0.5)} spots are over half a pitch off"
    assert not np.any(spots["flags"].to_numpy() & int(Flag.GRID_UNCERTAIN | Flag.GRID_ASSUMED))


@cache
def simulated_case(seed):
    blocks, rows, columns = [((2, 2), 10, 12), ((1, 3), 22, 8), ((1, 1), 16, 18)][seed % 3]
    spec = SlideSpec(
        block_rows=blocks[0], block_columns=blocks[1], rows=rows, columns=columns, channels=1
    )
    slide = simulate_slide(spec, seed)
    settings = GridSettings(blocks="{}x{}".format(*blocks), spots=f"{rows}x{columns}")
    addresses, places = (slide.truth.select(names).to_numpy() for names in (POSITION, ("x", "y")))
    return Case(slide.scan, settings, addresses, places, spec.pitch)


@cache
def real_case(folder, name):
    """The grid of the unaltered scan, which test_real_scans.py checks against other programs'."""
    files, blocks, spots, dark = {
        "apoai-c1": (["1230c1R.tif", "1230c1G.tif"], "4x4", "19x21", False),
        "rppa": (["GAPDH.tif"], "4x12", "4x6", True),
    }[name]
    scan = read_scan([folder / name / file for file in files])
    settings = GridSettings(blocks=blocks, spots=spots)
    grid = grid_of(scan, settings)
    addresses, places = (grid.spots.select(names).to_numpy() for names in (POSITION, ("x", "y")))
    return Case(scan, settings, addresses, places, grid.spacing, dark)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("alter", ALTERATIONS)
def test_an_altered_simulated_scan_keeps_its_addresses(alter, seed):
    assert_same_addresses(alter(simulated_case(seed), np.random.default_rng(seed)))


@pytest.mark.real_data
@pytest.mark.parametrize("name", ["apoai-c1", "rppa"])
@pytest.mark.parametrize("alter", ALTERATIONS)
def test_an_altered_real_scan_keeps_its_addresses(data, alter, name):
    assert_same_addresses(alter(real_case(data / "scans", name), np.random.default_rng(0)))


@pytest.mark.parametrize("alter", ALTERATIONS)
def test_an_alteration_knows_where_the_spots_went(alter):
    """Else a failure above could be the test's own."""
    case = alter(simulated_case(0), np.random.default_rng(0))
    pixels = ndimage.gaussian_filter(case.scan.channels[0].pixels.astype(float), 2)

    def light(step):
        return ndimage.map_coordinates(pixels, (case.places + step).T[::-1], order=1).mean()

    steps = 0.15 * case.pitch * np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])
    assert light(0) > max(map(light, steps))
