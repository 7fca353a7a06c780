import shutil
import subprocess

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.copy_number import PEER, coriell, ours, score, simulated
from spotwise.assays.copy_number.analysis import call_copy_numbers
from spotwise.assays.copy_number.settings import CopyNumberSettings
from spotwise.assays.genome.profiles import make_profile
from spotwise.errors import SpotwiseError
from spotwise.settings.tables import MatrixSettings
from spotwise.steps.genome import read_profiles
from spotwise.steps.sheet import slides_from_flags


def profile(levels, name="a", sample="a", sd=0.05, seed=0):
    """`levels` has each chromosome's true ratios, of probes 1000 bases apart."""
    rng = np.random.default_rng(seed)
    rows = [
        (f"{chromosome}-{n}", chromosome, 1000 * (n + 1), 1000 * (n + 1), level + rng.normal(0, sd))
        for chromosome, own in levels.items()
        for n, level in enumerate(own)
    ]
    spots = pl.DataFrame(rows, ["id", "chromosome", "start", "end", "log2_ratio"], orient="row")
    return make_profile(name, sample, spots)


def changes(*profiles, **settings):
    segments = call_copy_numbers(profiles, CopyNumberSettings(**settings)).segments
    called = segments.filter(pl.col("call") != "normal")
    return called.select("sample", "chromosome", "start", "end", "call", "copy_number").rows()


FLAT = [0.0] * 100


def test_a_short_change_deep_in_a_chromosome_gets_its_exact_ends():
    levels = {"1": [0] * 3000 + [0.58] * 4 + [0] * 2000, "2": [-1] * 10 + FLAT + [-4] * 5}
    assert changes(profile(levels)) == [
        ("a", "1", 3_001_000, 3_004_000, "gain", 3),
        ("a", "2", 1000, 10_000, "loss", 1),
        ("a", "2", 111_000, 115_000, "loss", 0),
    ]


def test_lone_outliers_are_no_change_unless_asked_for():
    outliers = profile({"1": [3, *FLAT, -3, -3, *FLAT]})
    assert changes(outliers) == []
    assert [row[2:5] for row in changes(outliers, min_probes=1)] == [
        (1000, 1000, "gain"),
        (102_000, 103_000, "loss"),
    ]


def test_the_baseline_is_the_commonest_level_and_not_the_median():
    levels = {"1": [0.7] * 180, "2": [1.28] * 100, "3": [1.7] * 100}
    assert [(row[1], row[5]) for row in changes(profile(levels))] == [("2", 3), ("3", 4)]


def test_purity_and_ploidy_set_the_copy_number():
    levels = {"1": FLAT * 2, "2": [0.58] * 50}
    assert changes(profile(levels), purity=0.5)[0][5] == 4
    assert changes(profile(levels), ploidy=4)[0][5] == 6


@pytest.mark.parametrize("x", ["chrX", "23"])
def test_x_has_a_copy_number_only_if_the_sex_of_the_reference_is_known(x):
    female = profile({"1": FLAT, x: [0.9] * 50})
    assert changes(female)[0][4:] == ("gain", None)
    assert changes(female, reference_sex="male")[0][4:] == ("gain", 2)


def test_the_tenth_chromosome_of_yeast_is_no_sex_chromosome():
    assert changes(profile({"IX": FLAT, "X": [1] * 50}), ploidy=1)[0][5] == 2


def test_replicates_are_averaged_but_different_genomes_are_not(caplog):
    gained, lost = ({"1": FLAT * 2, "2": [level] * 50} for level in (0.58, -0.58))
    first = profile(gained, "s1")
    assert [row[0] for row in changes(first, profile(gained, "s2", seed=1))] == ["a"]
    assert not caplog.text.count("different gains")
    apart = changes(first, profile(lost, "s2", seed=1))
    assert [(row[0], row[4]) for row in apart] == [("s1", "gain"), ("s2", "loss")]
    assert "different gains" in caplog.text


@given(
    st.lists(
        st.lists(st.sampled_from([-1, 0, 0, 0.6]), min_size=1, max_size=6), min_size=1, max_size=4
    ),
    st.sampled_from([1, 2, 9]),
    st.sampled_from([0, 0.1]),
)
def test_segments_cover_every_probe_once(runs, length, sd):
    levels = {f"c{n}": np.repeat(own, length) for n, own in enumerate(runs)} | {"d": FLAT}
    found = call_copy_numbers([profile(levels, sd=sd)], CopyNumberSettings())
    pairs = found.probes.join(found.segments, "chromosome")
    inside = pairs.filter(pl.col("start").is_between("start_right", "end_right"))
    assert inside["id"].sort().equals(found.probes["id"].sort())
    assert found.segments["probes"].sum() == len(found.probes)


@pytest.mark.parametrize("waves", [0, 0.06])
def test_planted_changes_are_found_and_waves_are_not(waves):
    table, truth = simulated(300, 3, 0.12, waves)
    planted, found, false, extra = score(ours(table), truth, table)
    assert found == planted == 45
    assert false <= 1 and extra <= 2


@pytest.mark.real_data
def test_every_labelled_coriell_change_is_found_and_nothing_else(data):
    table, truth = coriell(data)
    segments = ours(table)
    assert score(segments, truth, table) == [20, 20, 0, 0]
    called = segments.filter(pl.col("call") != "normal").join(truth, ["sample", "chromosome"])
    assert (called["copy_number"] == called["copy_number_right"]).all()


def test_breaks_lie_where_dnacopy_puts_them(tmp_path):
    loads = ["Rscript", "-e", "library(DNAcopy)"]
    if not shutil.which("Rscript") or subprocess.run(loads, capture_output=True).returncode:
        pytest.skip("R's DNAcopy is not installed")
    table, _ = simulated(100, 1, 0.1, 0)
    table.write_csv(tmp_path / "in.tsv", separator="\t")
    subprocess.run([*PEER, tmp_path / "in.tsv", tmp_path / "out.tsv", "sdundo"], check=True)
    theirs = pl.read_csv(tmp_path / "out.tsv", separator="\t").cast({"start": int, "end": int})
    both = theirs.join(ours(table), ["chromosome", "start", "end"])
    assert len(both) >= 0.9 * len(theirs) > 40
    assert (both["log2_ratio"] - both["log2_ratio_right"]).abs().median() < 0.01


def read_columns(tmp_path, columns, ids="id"):
    places = {ids: list("abcdefghijklmnopqrstuvwxyz"), "ChrName": 1, "MapInfo": range(1, 27)}
    pl.DataFrame(places | columns).write_csv(tmp_path / "a.csv")
    sheet = slides_from_flags([tmp_path / "a.csv"], None, None, None)
    return read_profiles(sheet, None, [], "bp", MatrixSettings(), normalized=False)


RATIOS = np.linspace(-0.3, 0.3, 26)


def test_titles_say_which_columns_are_ratios_and_of_what_base(tmp_path):
    others = dict.fromkeys(["B Allele Freq", "GC", "weight"], RATIOS + 0.5)
    [one] = read_columns(tmp_path, {"log10 ratio": RATIOS} | others)
    np.testing.assert_allclose(2 ** one.probes["log2_ratio"], 10**RATIOS)


def test_columns_of_a_doubtful_scale_are_refused(tmp_path):
    with pytest.raises(SpotwiseError, match="`b` does not hold log2 ratios"):
        read_columns(tmp_path, {"a": RATIOS, "b": 2**RATIOS})
    with pytest.raises(SpotwiseError, match="log10 in Agilent"):
        read_columns(tmp_path, {"LogRatio": RATIOS}, ids="ProbeName")
