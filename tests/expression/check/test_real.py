import polars as pl
import pytest

from benchmarks.public_tables import apoai, self_self, spike_in
from spotwise import api

pytestmark = pytest.mark.real_data


def imported(folder, pattern, layout=None):
    return [api.import_spots(path, layout=layout) for path in sorted(folder.glob(pattern))]


def test_sound_experiments_pass(data, check):
    folder = data / "experiments"
    for tables in (
        imported(folder / "swirl", "*.spot.gz", folder / "swirl/fish.gal"),
        imported(folder / "mirna-agilent", "*.gz"),
        imported(data / "assays/acgh-gpr", "*.gpr"),
        self_self(data),
        spike_in(data),
    ):
        assert set(check(tables).slides["verdict"]) == {"pass"}


def test_apoai_stays_in_but_for_the_block_that_its_authors_gridded_a_row_off(data, check):
    tables = apoai(data)
    found = check(tables)
    assert found.slides["used"].all()
    assert found.blocks.filter(used=False).select("slide", "block").rows() == [("s7", 3)]
    # Its spots match the next slide's only a row further down.
    own, other = (tables[n].filter(block=3) for n in (7, 8))
    for step, matches in ((0, False), (1, True)):
        pairs = own.with_columns(pl.col("row") + step).join(other, ["row", "column"])
        assert (pairs.select(pl.corr("green", "green_right")).item() > 0.85) == matches


def test_a_dead_channel_and_a_scan_gridded_twice(data, check):
    found = check(imported(data / "experiments/yeast-failed", "*.gz")).slides
    assert found["used"].to_list() == [False, True, False]
    assert "red (Cy5) channel is dead: 55%" in found["reasons"][0]
    assert "the same scan as slide s1" in found["reasons"][2]
