import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.protein import LYSATES, SCREENS, SERIES, score_hits, score_levels
from benchmarks.real_scans import read_microvigene
from spotwise.assays.protein.hits import find_hits
from spotwise.assays.protein.lysates import reduce_series
from spotwise.assays.protein.section import section
from spotwise.assays.protein.settings import ProteinSettings
from spotwise.assays.protein.simulation import (
    LysateSpec,
    ScreenSpec,
    simulate_lysates,
    simulate_screen,
)
from spotwise.cli import main
from spotwise.errors import SpotwiseError
from spotwise.model import POSITION

PLACE = pl.concat_str(POSITION, separator="-")
FIVE = "--dilutions=1,2,4,8,16"


def called(spots, **keys):
    return find_hits({"a": spots}, ProteinSettings(**keys)).filter("hit")


def run(folder, slides, *words):
    for name, spots in slides.items():
        spots.write_csv(folder / f"{name}.tsv", separator="\t")
    tables = [str(folder / f"{name}.tsv") for name in slides]
    main(["protein", *tables, *words, "-o", str(folder / "out")])
    return lambda name: pl.read_csv(folder / f"out/{name}.tsv", separator="\t")


@pytest.mark.parametrize(
    ("case", "least"),
    [("duplicates", 0.93), ("buffer as the control", 0.93), ("60% hits", 0.98), ("faint", 0.4)],
)
def test_planted_hits_are_found_at_the_stated_fdr(case, least):
    planted, true, false, *_ = score_hits(SCREENS[case], range(5))
    assert true >= least * planted
    assert false <= 0.05 * (true + false)


def test_a_speck_on_one_of_two_spots_is_no_hit():
    spots, _ = simulate_screen(ScreenSpec(hits=0, specks=0), 0)
    dusty = pl.when(pl.col("id").is_first_distinct() & (pl.col("id") == "P00007")).then(30_000)
    hits = find_hits({"a": spots.with_columns(signal=dusty.otherwise("signal"))}, ProteinSettings())
    assert not hits["hit"].any()
    assert hits.filter(flags="discordant")["protein"].to_list() == ["P00007"]


def test_wells_and_dyes_are_not_merged():
    (first, one), (second, other) = (simulate_screen(ScreenSpec(specks=0), n) for n in (0, 1))
    wells = pl.concat([first, second.with_columns(pl.col("block") + first["block"].max())])
    dyes = first.rename({"signal": "red"}).with_columns(green=second["signal"])
    for spots, key in ((wells, "array"), (dyes, "channel")):
        parts = called(spots).partition_by(key)
        for part, planted in zip(parts, (one, other), strict=True):
            assert len(set(part["protein"]) ^ set(planted)) <= 2


def test_many_repeats_of_single_spots_need_to_be_explained():
    spots, planted = simulate_screen(ScreenSpec(proteins=100, replicates=1), 0)
    slide = pl.concat(spots.with_columns(block=pl.lit(n)) for n in range(1, 9))
    with pytest.raises(SpotwiseError, match="repeats 8 times; set `array_blocks` to 1"):
        called(slide)
    assert set(called(slide, array_blocks=8)["protein"]) >= set(planted)


def test_bare_glass_does_not_make_every_protein_a_hit():
    spots, planted = simulate_screen(ScreenSpec(buffer=True, specks=0, added_noise=5), 0)
    blank = pl.col("kind") == "empty"
    spots = spots.with_columns(
        id=pl.when(blank).then(pl.lit("empty")).otherwise("id"),
        signal=pl.when(blank).then(pl.col("signal") / 10 - 20).otherwise("signal"),
    )
    assert len(set(called(spots)["protein"]) ^ set(planted)) <= 2
    assert len(called(spots, negative="EMPTY")) == 600


@pytest.mark.parametrize(
    ("case", "most"),
    [("plain", 0.13), ("weak antibody", 0.4), ("scanner clips", 0.13), ("another curve", 0.15)],
)
def test_levels_come_back_in_doublings_with_honest_errors(case, most):
    in_range, error, slope, within, _ = score_levels(LYSATES[case], 0)
    assert in_range > 0.9
    assert error < most
    assert slope == pytest.approx(1, abs=0.08)
    assert within > 0.82


def test_a_speck_on_any_spot_leaves_a_faint_sample_faint():
    spots, truth = simulate_lysates(LysateSpec(specks=0, middle=-2), 0)
    index = pl.int_range(pl.len())
    dusty = spots.with_columns(pl.col("signal") + 20_000 * (index < 100) * (index % 6 == 0))
    levels = reduce_series({"a": dusty}, None, SERIES).levels
    assert (levels["log2_level"] - truth["log2_level"]).abs().max() < 0.8


def test_samples_off_the_curve_are_flagged_and_lost_ones_are_empty():
    spots, _ = simulate_lysates(LysateSpec(specks=0, middle=1, spread=2), 0)
    ends = pl.col("id").replace_strict({"S001": 0.0, "S002": 33_000.0}, default=pl.col("signal"))
    spots = spots.with_columns(signal=ends, weight=(pl.col("id") != "S003") * 1.0)
    levels = reduce_series({"a": spots}, None, SERIES).levels
    assert levels["flags"][:3].to_list() == ["below_range", "above_range", ""]
    assert levels["se"][:3].null_count() == 3
    assert (levels["log2_level"].arg_min(), levels["log2_level"].arg_max()) == (0, 1)
    assert levels.row(2)[2:5] == (None, None, 0)
    loaded = reduce_series({"a": spots}, None, SERIES.model_copy(update={"loading": ["a"]})).levels
    assert loaded["log2_level", "flags"][:4].rows() == [(None, "no_loading")] * 3 + [(0, "")]


@settings(max_examples=5)
@given(st.floats(0.01, 100), st.floats(-500, 500))
def test_levels_ignore_the_scanners_gain_and_offset(gain, offset):
    spots, _ = simulate_lysates(LysateSpec(samples=30), 0)
    slides = {"a": spots, "b": spots.with_columns((pl.col("signal") + offset) * gain)}
    first, second = reduce_series(slides, None, SERIES).matrix.drop("gene").to_numpy()
    np.testing.assert_allclose(first, second, atol=0.01)


def test_three_ways_to_describe_the_series_agree(tmp_path):
    spots, truth = simulate_lysates(LysateSpec(samples=24), 0)
    named = run(tmp_path, {"Akt": spots}, FIVE)("levels")
    assert named["sample"].equals(truth["sample"])
    rows = run(tmp_path, {"Akt": spots.with_columns(id=PLACE)}, FIVE)("levels")
    series = spots.select(*POSITION, Sample="id", Dilution=2 ** (pl.col("column") - 1))
    series.write_csv(tmp_path / "series.csv", separator=";")
    listed = run(tmp_path, {"Akt": spots}, f"--series={tmp_path / 'series.csv'}")("levels")
    for levels in (rows, listed):
        np.testing.assert_allclose(levels["log2_level"], named["log2_level"], atol=1e-5)
    assert "1 antibodies have levels in 24 samples" in section(tmp_path / "out").summary


def test_loading_is_subtracted_and_a_failed_antibody_is_left_out(tmp_path, caplog):
    (akt, own), (gapdh, loading) = (simulate_lysates(LysateSpec(), n) for n in (0, 1))
    failed = akt.with_columns(signal=np.random.default_rng(0).normal(0, 50, len(akt)))
    slides = {"Akt": akt, "GAPDH": gapdh, "p53": failed}
    matrix = run(tmp_path, slides, FIVE, "--loading=gapdh")("matrix")
    assert matrix["gene"].to_list() == ["Akt", "GAPDH"]
    assert np.std(matrix.row(0)[1:] - (own["log2_level"] - loading["log2_level"]).to_numpy()) < 0.2
    assert "p53, the signal does not fall" in caplog.text


def test_the_report_follows_the_last_run(tmp_path):
    run(tmp_path, {"Akt": simulate_lysates(LysateSpec(samples=12), 0)[0]}, FIVE)
    hits = run(tmp_path, {"serum": simulate_screen(ScreenSpec(), 0)[0]})("hits")
    report = section(tmp_path / "out")
    assert report.summary.startswith(f"{hits['hit'].sum()} of 600 proteins are hits")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--dilutions=16,8,4,2,1"], "rises with dilution"),
        (["--dilutions=1,2,4"], "`S001` has 5 spots"),
        (["--dilutions=1,1"], "two or more different"),
        ([FIVE, "--loading=actin"], "names no slide `actin`"),
        (["--loading=a"], "is for lysate arrays"),
        (["--negative=GST"], "fits `GST`"),
        ([], "name them with `negative`"),
    ],
)
def test_bad_input_is_named(tmp_path, words, message):
    with pytest.raises(SystemExit, match=message):
        run(tmp_path, {"a": simulate_lysates(LysateSpec(samples=12), 0)[0]}, *words)
    assert not (tmp_path / "out").exists()


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("start", "arrays", "replicates"),
    [("paa", 1, 2), ("pepdat", 1, 3), ("protgear", 21, 3), ("glygen", 16, 4)],
)
def test_real_slides_get_their_wells_and_replicates(data, tmp_path, start, arrays, replicates):
    (path,) = (data / "formats/gpr").glob(f"{start}*")
    main(["protein", str(path), "-o", str(tmp_path)])
    hits = pl.read_csv(tmp_path / "hits.tsv", separator="\t", infer_schema_length=None)
    assert hits["array"].n_unique() == arrays
    assert hits.filter(kind="protein")["spots"].median() == replicates
    assert 0 < hits["hit"].mean() < 0.9


@pytest.mark.real_data
def test_alternate_dilutions_of_a_real_slide_give_the_same_levels(data):
    spots = read_microvigene(data / "scans/rppa/GAPDH.txt").with_columns(
        id=PLACE, signal="reference"
    )
    halves = {str(n): spots.with_columns(weight=(pl.col("column") + n) % 2) for n in (0, 1)}
    first, second = reduce_series(halves, None, SERIES).matrix.drop("gene").to_numpy()
    assert len(first) == 192
    assert np.corrcoef(first, second)[0, 1] > 0.9


def test_buffer_does_not_make_every_protein_a_hit():
    spots, _ = simulate_screen(ScreenSpec(buffer=True, hits=0, specks=0, added_noise=5), 0)
    dimmed = pl.when(kind="empty").then(pl.col("signal") / 10).otherwise("signal")
    assert called(spots.with_columns(signal=dimmed)).is_empty()
