from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from benchmarks.hard_slides import judge
from spotwise.model import POSITION
from spotwise.simulate.decidable import decidable
from spotwise.simulate.hard import FAULTS, HARD_CONDITIONS, random_hard_slide
from spotwise.simulate.slide import SlideSpec, simulate_print, simulate_slide

EXACT = SlideSpec(
    **{"block_rows": 1, "block_columns": 1, "rows": 9, "columns": 10, "channels": 1},
    **dict.fromkeys(("rotation", "displacement", "jitter", "empty", "blank", "dust"), 0),
    **dict.fromkeys(("background_spread", "mottle", "gain", "read_noise"), 0),
    multiplicative_noise=0,
    brightness_spread=0.3,
)


def make(**changes):
    return simulate_slide(replace(EXACT, **changes))


def pixels(slide):
    return slide.scan.channels[0].pixels.astype(float)


def lattice(slide, name):
    return slide.truth[name].to_numpy().reshape(EXACT.rows, EXACT.columns)


@pytest.mark.parametrize("name", HARD_CONDITIONS)
def test_every_hard_condition_is_whole_and_on_the_picture(name):
    slide = simulate_slide(HARD_CONDITIONS[name])
    truth, (height, width) = slide.truth, slide.scan.shape
    assert truth.select(POSITION).equals(slide.layout.spots.select(POSITION))
    assert truth.height == sum(block.rows * block.columns for block in slide.layout.blocks)
    assert truth["x"].is_between(0, width - 1).all()
    assert truth["y"].is_between(0, height - 1).all()
    assert truth["visible"].sum() > 70


def test_a_halo_adds_its_share_of_light_and_reaches_between_the_spots():
    plain, hazy = (pixels(make(halo=halo)) - EXACT.background for halo in (0, 0.5))
    assert hazy.sum() / plain.sum() == pytest.approx(1.5, abs=0.01)
    assert np.mean(hazy > 50) > 1.5 * np.mean(plain > 50)


def test_background_texture_has_the_spread_asked_for():
    blotched, striped = (np.log(pixels(make(blank=1, **{n: 0.1}))) for n in ("blotches", "stripes"))
    assert (blotched.std(), striped.std()) == pytest.approx((0.1, 0.1), rel=0.2)
    assert striped.std(axis=1).max() < 0.01
    well = pixels(make(blank=1, well=0.5))
    assert (well[0, 0], well[100, 100]) == (350, 700)


def test_a_black_level_clips_the_background_and_hides_what_lies_under_it():
    plain, clipped = make(), make(black_level=2200)
    np.testing.assert_allclose(pixels(clipped), (pixels(plain) - 2200).clip(0), atol=1)
    assert clipped.truth["visible"].equals(clipped.truth["signal"] > 1501)


def test_jpeg_loses_more_at_lower_quality():
    raw, fine, coarse = (
        pixels(make(bits=8, brightness=20000, jpeg_quality=quality)) for quality in (None, 95, 50)
    )
    assert 0 < np.std(fine - raw) < np.std(coarse - raw) < 10
    with pytest.raises(ValueError, match="8 bits"):
        make(jpeg_quality=90)


def test_drift_lengthens_the_steps_and_keeps_their_mean():
    steps = np.diff(lattice(make(drift_y=0.2), "y")[:, 0])
    assert (steps[-1] / steps[0], steps.mean()) == pytest.approx((1.2, EXACT.pitch_y))


def test_distortion_is_smooth_and_as_large_as_asked():
    moved = (lattice(make(distortion=0.5), "x") - lattice(make(), "x")) / EXACT.pitch_x
    assert np.abs(moved - moved.mean()).max() == pytest.approx(0.5)
    assert np.abs(np.diff(moved, 2)).max() < 0.15


def test_only_the_landmarks_leave_the_lattice():
    slide = make(landmark_rows=(1, -1), landmark_offset=1.0)
    places = [lattice(s, "x") + 1j * lattice(s, "y") for s in (slide, make())]
    moved = np.abs((places[0] - places[0][4, 4]) - (places[1] - places[1][4, 4])).ravel() / 15
    control = (slide.layout.spots["kind"] == "control").to_numpy()
    assert control.sum() == 4
    assert np.all((moved[control] >= 0.4) & (moved[control] <= 1))
    assert moved[~control].max() < 1e-9
    assert lattice(slide, "printed")[[0, -1]].sum() == 4


def test_patterns_of_lit_spots():
    row, column = np.indices((EXACT.rows, EXACT.columns))
    assert np.array_equal(lattice(make(chequerboard=True), "visible"), (row + column) % 2 == 0)
    lines = make(blank_rows=(-1,), blank_columns=(2,))
    assert np.array_equal(lattice(lines, "visible"), (row != 8) & (column != 1))
    assert (lines.layout.spots["kind"] == "gene").all()
    faded = lattice(make(fading=20), "signal") / lattice(make(), "signal")
    np.testing.assert_allclose(faded[[0, -1], 0], [1, 1 / 20])
    well = make(landmark_frame=True, blank=1)
    assert well.truth["visible"].equals(well.layout.spots["kind"] == "control")


def test_groups_have_their_own_rows_and_lie_half_a_pitch_apart():
    slide = make(block_rows=3, rows=4, group_rows=(1, 4, 1), block_gap=0.5)
    assert [block.rows for block in slide.layout.blocks] == [1, 4, 1]
    steps = np.diff(slide.truth.filter(column=1)["y"]) / EXACT.pitch_y
    np.testing.assert_allclose(steps, [1.5, 1, 1, 1, 1.5])


def test_duplicates_share_their_gene_and_its_signal():
    slide = make(block_columns=2, replicates=2, duplicate_blocks=True)
    genes = slide.truth.group_by(slide.layout.spots["id"]).agg(pl.len(), pl.n_unique("signal"))
    assert genes.select("len", "signal").unique().rows() == [(4, 1)]


def test_clutter_lies_where_it_should():
    beside = make(blank=1, reference_spots=6)
    _, x = np.nonzero(pixels(beside) > 1500)
    left, right = beside.truth["x"].min() - 25, beside.truth["x"].max() + 25
    assert (x < left).any()
    assert (x > right).any()
    assert ((x < left) | (x > right)).all()
    lettered = make(blank=1, lettering=True)
    assert np.nonzero(pixels(lettered) > 1500)[1].min() > lettered.truth["x"].max() + 25
    for name in ("fibres", "stray_spots"):
        assert pixels(make(blank=1, **{name: 0.05})).max() > 2000


def test_slides_of_a_print_share_all_but_mounting_faintness_and_noise():
    spec = replace(EXACT, block_columns=3, displacement=0.5, distortion=0.5, empty=0.1)
    clear, faint = simulate_print(spec, 2, seed=1)
    (other,) = simulate_print(spec, 1, seed=2)

    def distances(slide):
        places = slide.truth.select("x", "y").to_numpy()
        return np.linalg.norm(places - places[0], axis=1)

    assert clear.layout.spots.equals(faint.layout.spots)
    np.testing.assert_allclose(distances(clear), distances(faint))
    np.testing.assert_allclose(clear.truth["signal"], 30 * faint.truth["signal"])
    assert clear.truth["x"][0] != faint.truth["x"][0]
    assert np.abs(distances(clear) - distances(other)).max() > 2


@pytest.mark.parametrize(
    ("changes", "by_counts", "by_layout"),
    [
        ({}, True, True),
        ({"blank_rows": (4,)}, True, True),
        ({"blank_rows": (-1,)}, False, False),
        ({"blank_columns": (1,)}, False, False),
        ({"blank_rows": (-1,), "empty": 0.1}, False, True),
        ({"unprinted_rows": (-1,)}, False, True),
        ({"blank_rows": (-1,), "margin": 0.5}, True, True),
        ({"blank": 1, "landmark_frame": True}, True, True),
    ],
)
def test_blank_outer_lines_are_undecidable_unless_something_settles_them(
    changes, by_counts, by_layout
):
    spec = replace(EXACT, **changes)
    slide = simulate_slide(spec)
    assert set(decidable(slide, spec, with_layout=False)) == {by_counts}
    assert set(decidable(slide, spec, with_layout=True)) == {by_layout}


def test_random_hard_slides_are_repeatable_small_and_varied():
    slides = [random_hard_slide(seed) for seed in range(8)]
    assert np.array_equal(pixels(slides[3]), pixels(random_hard_slide(3)))
    assert len({fault for slide in slides for fault in slide.faults}) > len(FAULTS) / 2
    for slide in slides:
        assert 190 <= slide.truth.height <= 2000
        assert (slide.given_layout is None) == (slide.grid_settings.spots is not None)


def test_the_benchmark_tells_the_outcomes_apart():
    slide = random_hard_slide(8)
    right = slide.truth.with_columns(weight=1.0)
    shifted = right.with_columns(pl.col("y") + slide.spec.pitch)
    unsettled = replace(slide, truth=slide.truth.with_columns(decidable=False))
    assert judge(slide, right)[0] == "right"
    assert judge(slide, shifted)[0] == "wrong"
    assert judge(slide, shifted.with_columns(weight=0.0))[0] == "withheld"
    assert judge(unsettled, shifted.with_columns(weight=0.0))[0] == "right"
    assert judge(unsettled, right)[0] == "guessed"
