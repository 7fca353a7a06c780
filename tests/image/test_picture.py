from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spotwise.errors import GridError
from spotwise.image.picture import OUTSIDE, prepare, window
from spotwise.image.smooth import box_sum
from spotwise.model import Channel, Scan
from spotwise.settings.image import ScanSettings


@pytest.mark.parametrize(("dx", "dy"), [(0, 0), (0.3, -0.4), (2.6, -1.5), (-5.5, 3)])
def test_the_shift_between_dyes_is_found_to_a_twentieth_of_a_pixel(simulated, dx, dy):
    picture = prepare(simulated(dye_shift_x=dx, dye_shift_y=dy).scan, ScanSettings())
    red, green = picture.shift_at(200, 200)
    assert green - red == pytest.approx([dx, dy], abs=0.05)


def test_dyes_that_disagree_are_not_aligned_a_pitch_apart(simulated):
    slide = simulated(
        pitch_x=12.0,
        pitch_y=12.0,
        diameter=7.0,
        brightness_spread=0.1,
        log2_ratio_sd=2.0,
        diameter_spread=0.03,
        jitter=0.02,
        blank=0,
        empty=0,
    )
    assert np.abs(prepare(slide.scan, ScanSettings()).shift_at(200, 200)).max() < 0.3


def test_a_channel_of_zeros_is_refused(simulated):
    red, green = simulated().scan.channels
    with pytest.raises(GridError, match="every pixel of the green channel is 0"):
        prepare(Scan((red, replace(green, pixels=0 * green.pixels))), ScanSettings())


def test_a_dye_that_shows_nothing_is_not_shifted(simulated):
    red, green = simulated().scan.channels
    noise = np.random.default_rng(0).normal(500, 50, green.pixels.shape).astype(np.uint16)
    picture = prepare(Scan((red, replace(green, pixels=noise))), ScanSettings())
    assert not picture.shifts.any()


@pytest.mark.parametrize("condition", ["plain", "faint", "sparse", "crowded", "labelled", "dark"])
def test_polarity_is_read_from_the_pixels(simulated, condition):
    assert prepare(simulated(condition).scan, ScanSettings()).dark == (condition == "dark")


@pytest.mark.parametrize(("bits", "clip"), [(16, 60000), (16, 41234), (12, None), (20, 1_000_000)])
def test_saturation_is_where_the_pixels_pile_up(simulated, bits, clip):
    picture = prepare(simulated("saturated", bits=bits, clip=clip).scan, ScanSettings())
    assert picture.ceiling == pytest.approx(clip or 2**bits - 1, rel=0.011)


def test_the_brightest_pixel_of_a_dim_slide_is_not_saturated(simulated):
    scan = simulated("faint", dust=0).scan
    picture = prepare(scan, ScanSettings())
    assert not window(picture, 0, 0, *scan.shape, interpolate=False).state.any()


def test_a_window_marks_what_is_past_the_edge_or_not_a_number():
    pixels = np.random.default_rng(0).gamma(9, 10, (40, 50)).astype(np.float32)
    pixels[3, 4] = np.nan
    cut = window(prepare(Scan((Channel("signal", pixels),)), ScanSettings()), -2, -1, 10, 10)
    outside = np.zeros((10, 10), bool)
    outside[:2], outside[:, :1], outside[5, 5] = True, True, True
    assert ((cut.state == OUTSIDE) == outside).all()
    assert (cut.values[0, 6:, 1:] == pixels[4:8, :9]).all()


def test_a_thumbnail_is_refused():
    with pytest.raises(GridError, match="only 9 x 8 pixels"):
        prepare(Scan((Channel("signal", np.ones((8, 9), np.uint8)),)), ScanSettings())


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 14))
def test_box_sums_equal_plain_sums(height, width, reach):
    values = np.random.default_rng(0).random((height, width))
    expected = [
        [
            values[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1].sum()
            for x in range(width)
        ]
        for y in range(height)
    ]
    assert box_sum(values, reach) == pytest.approx(np.array(expected), rel=1e-5)
