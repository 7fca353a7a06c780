import numpy as np
import polars as pl
import pytest

from spotwise.model import Channel, Scan
from spotwise.report.figures.overlay import MARKS, draw_overlay

COLOUR = {name: colour for name, _, colour in MARKS}


def slide(dyes=("red", "green"), *, dark=False):
    """Ten by ten spots, 16 pixels across and 30 apart. The first is dirty."""
    y, x = np.indices((300, 300)) % 30 - 15
    pixels = np.where(np.hypot(x, y) < 8, 5000, 100).astype(np.uint16)
    scan = Scan(tuple(Channel(dye, 65535 - pixels if dark else pixels) for dye in dyes))
    y, x = np.indices((10, 10)).reshape(2, -1) * 30.0 + 15
    flags = ["saturated,dirty", *[None] * 99]
    return scan, pl.DataFrame({"block": 1, "x": x, "y": y, "diameter": 16.0, "flags": flags})


def places(picture, mark):
    return np.argwhere((np.asarray(picture) == COLOUR[mark]).all(axis=2))


@pytest.mark.parametrize(
    "dyes", [("signal",), ("red", "green"), ("red", "green", "blue", "infrared")]
)
@pytest.mark.parametrize("dark", [False, True])
def test_spots_are_bright_on_black(dyes, dark):
    pixels = np.asarray(draw_overlay(*slide(dyes, dark=dark)))
    assert pixels[135, 135].max() == 255
    assert pixels[150, 150].max() == 0


def test_a_grid_between_the_spots_is_not_disguised_by_inverting():
    scan, spots = slide()
    pixels = np.asarray(draw_overlay(scan, spots.with_columns(pl.col("x", "y") + 15)))
    assert pixels[135, 135].max() == 255


def test_a_circle_lies_on_its_spot_in_its_flags_colour():
    scan, spots = slide()
    spots = spots.with_columns(flags=pl.when(x=135, y=75).then(pl.lit("saturated,dirty")))
    ring = places(draw_overlay(scan, spots).crop((0, 0, 300, 300)), "dirty or irregular")
    assert np.hypot(*(ring - (75, 135)).T) == pytest.approx(9, abs=1.3)
    assert ring.mean(axis=0) == pytest.approx((75, 135), abs=0.3)


def test_a_slide_too_large_for_circles_gets_close_ups():
    picture = draw_overlay(*slide(), max_pixels=50 * 50)
    rows, columns = places(picture.crop((0, 60, 480, 190)), "good").T
    assert len(rows) > 500
    assert set(columns // 120) == {0, 1, 2, 3}


@pytest.mark.parametrize("x", [None, -500.0, float("nan")])
def test_spots_with_no_place_on_the_scan_are_not_drawn(x):
    scan, spots = slide()
    picture = draw_overlay(scan, spots.with_columns(x=pl.lit(x, pl.Float64)))
    assert len(places(picture.crop((0, 30, 300, 300)), "good")) == 0
