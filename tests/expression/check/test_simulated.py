import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spotwise.expression.check.amend import amended
from spotwise.expression.check.pattern import TURNS
from spotwise.expression.check.verdicts import EXPECTED

seeds = st.integers(0, 2**32 - 1)


def verdicts(found):
    return found.slides["verdict"].to_list()


def reasons(found, slide):
    return found.slides["reasons"][slide]


def statuses(*words, **blanks):
    return pl.DataFrame({"block": range(1, len(words) + 1), "status": words}).with_columns(**blanks)


@given(seeds, st.integers(1, 6), st.sampled_from([0.01, 0.25, 0.8]), st.integers(4, 20))
def test_sound_slides_pass_however_well_they_agree(new_print, check, seed, count, noise, rows):
    printed = new_print(seed, rows=rows, empty=3)
    found = check([printed.table(printed.scan(noise)) for _ in range(count)])
    assert verdicts(found) == ["pass"] * count
    assert found.blocks["used"].all()


@given(seeds, st.integers(0, 3))
def test_a_slide_of_another_print_fails(new_print, check, seed, place):
    tables = [
        (new_print(seed + 1) if n == place else one).table()
        for one in [new_print(seed)]
        for n in range(4)
    ]
    found = check(tables)
    assert found.slides["used"].to_list() == [n != place for n in range(4)]
    assert "another print" in reasons(found, place)


def test_two_unrelated_slides_are_both_doubted(new_print, check):
    assert verdicts(check([new_print(0).table(), new_print(1).table()])) == ["warn", "warn"]


def test_protein_slides_need_not_resemble_each_other(new_print, check):
    printed = new_print()
    tables = [printed.table(), printed.table(), printed.table(), new_print(1).table()]
    assert verdicts(check(tables, expected=EXPECTED["protein"])) == ["pass"] * 4


@given(seeds, st.sampled_from(TURNS[1:]), st.sampled_from(TURNS))
def test_the_cells_that_are_offered_mend_a_turned_scan(new_print, check, seed, lying, used):
    printed = new_print(seed, arrangement=(2, 2))
    stored = printed.turned(printed.scan(), *lying)
    tables = [printed.table(printed.turned(stored, *used)), printed.table(), printed.table()]
    found = check(tables, s0={"turn": used[0], "mirror": used[1]})
    if verdicts(found)[0] == "fail":
        turn, mirror = re.search(r"`(\d+)` under `turn` and `(\w+)`", reasons(found, 0)).groups()
        tables[0] = printed.table(printed.turned(stored, int(turn), mirror == "yes"))
    assert np.corrcoef(tables[0]["red"], tables[1]["red"])[0, 1] > 0.7
    assert verdicts(check(tables)) == ["pass"] * 3


def test_the_layout_outvotes_turned_slides(new_print, check):
    printed = new_print(empty=4)
    tables = [printed.table(printed.turned(printed.scan(), 180, False)) for _ in range(3)]
    alone, with_one_upright = check(tables[:1]), check([*tables, printed.table()])
    assert verdicts(alone) == ["fail"]
    assert "empty positions are lit" in reasons(alone, 0)
    assert "`180` under `turn` and `no` under `mirror`" in reasons(alone, 0)
    assert verdicts(with_one_upright) == ["fail", "fail", "fail", "pass"]


@given(seeds, st.integers(0, 5), st.sampled_from([(1, 0), (-1, 0), (0, 1), (-2, 0), (1, -1)]))
def test_a_block_that_is_off_loses_only_its_own_weight(new_print, check, seed, block, shift):
    printed = new_print(seed)
    scan = printed.scan()
    scan[:, block] = np.roll(scan[:, block], np.negative(shift), (1, 2))
    tables = [printed.table(scan), printed.table(), printed.table()]
    found = check(tables)
    assert verdicts(found) == ["warn", "pass", "pass"]
    lost = found.blocks.filter(used=False)
    # The spot that was measured as row 6 and column 6 is named by its true row and column.
    line = f"s0 pin {block + 1} {6 + shift[0]} {6 + shift[1]} 60 {1060 + 1000 * block}"
    assert lost.select("slide", "block", "correction").rows() == [("s0", block + 1, line)]
    assert f"`{line}`" in reasons(found, 0)
    kept = amended(tables[0], found.blocks.filter(slide="s0"))
    assert (kept["weight"] == 0).to_list() == (kept["block"] == block + 1).to_list()


def test_a_slide_that_is_a_row_off_throughout_fails(new_print, check):
    printed = new_print()
    found = check([printed.table(np.roll(printed.scan(), 1, 2)), printed.table(), printed.table()])
    assert verdicts(found) == ["fail", "pass", "pass"]
    assert "is a row off" in reasons(found, 0)


def test_a_pin_is_blamed_doubted_or_borne_out(new_print, check):
    printed = new_print()
    wrong = printed.scan()
    wrong[:, 1] = np.roll(wrong[:, 1], 1, 1)
    grids = {"s0": statuses("ok", "overruled", "ok", "ok", "ok", "ok")}
    blamed = check([printed.table(wrong), printed.table()], grids)
    assert verdicts(blamed) == ["warn", "pass"]
    assert reasons(blamed, 0).startswith("The pin puts block 2 where")
    assert blamed.blocks.filter(used=False).select("slide", "block").rows() == [("s0", 2)]
    assert reasons(check([printed.table(wrong)], grids), 0).startswith("The pin of block 2 over")
    assert verdicts(check([printed.table(), printed.table()], grids)) == ["pass", "pass"]


def test_a_block_that_matches_at_no_shift_loses_its_weight(new_print, check):
    printed = new_print()
    scan = printed.scan()
    scan[:, 3] = new_print(1).scan()[:, 3]
    found = check([printed.table(), printed.table(), printed.table(scan), printed.table()])
    assert found.blocks.filter(used=False).select("slide", "block").rows() == [("s2", 4)]


def test_rows_of_another_print_run_lose_their_weight(new_print, check):
    first, second = new_print(), new_print()
    second.abundance[:, 9:] = new_print(1).abundance[:, 9:]
    second.random = np.random.default_rng(2)
    tables = [first.table(), second.table(), first.table(), second.table()]
    found = check(tables)
    assert verdicts(found) == ["pass", "warn", "pass", "warn"]
    kept = amended(tables[1], found.blocks.filter(slide="s1"))
    assert (kept["weight"] == 0).to_list() == (kept["row"] > 9).to_list()


@pytest.mark.parametrize("blank", [0, -1])
def test_blank_rows_are_settled_by_one_pinned_slide_or_not_passed_on(new_print, check, blank):
    printed = new_print()
    printed.abundance[:, blank] = 0
    scans = [printed.scan() for _ in range(3)]
    # The grid takes the blank row to be the last.
    tables = [printed.table(np.roll(s, -1 - blank, 2), "grid_assumed") for s in scans]
    grids = {f"s{n}": statuses(*["assumed"] * 6, blank_below=1) for n in range(3)}
    unsettled = check(tables, grids)
    assert verdicts(unsettled) == ["fail"] * 3
    assert "`s0 pin 1 1 1 10 1010`" in reasons(unsettled, 0)

    tables[2], grids["s2"] = printed.table(scans[2]), statuses("pinned", *["ok"] * 5)
    found = check(tables, grids)
    assert verdicts(found) == ["pass"] * 3
    mended = amended(tables[0], found.blocks.filter(slide="s0"))
    lit = printed.abundance.ravel() > 0
    assert mended["red"].filter(lit).to_list() == scans[0][0].ravel()[lit].tolist()
    assert mended["id"].equals(tables[0]["id"])
    assert (mended["weight"].filter(lit) == 1).all()


@pytest.mark.parametrize("dye", [0, 1])
@pytest.mark.parametrize("offset", [0, 60])
def test_a_channel_of_noise_is_dead_even_on_a_lone_slide(new_print, check, dye, offset):
    printed = new_print()
    scan = printed.scan()
    scan[dye] = printed.random.normal(offset, 20, printed.shape)
    found = check([printed.table(scan)])
    assert verdicts(found) == ["fail"]
    assert reasons(found, 0).startswith(f"Its {('red', 'green')[dye]} ")


def test_a_channel_that_is_dark_on_all_slides_is_not_dead(new_print, check):
    printed = new_print()
    overstated = np.array([0, 1300, 0, 0])[:, None, None, None]
    tables = [printed.table(printed.scan() - overstated) for _ in range(3)]
    assert verdicts(check(tables)) == ["pass"] * 3
    assert verdicts(check([tables[0], printed.table(), printed.table()]))[0] == "fail"


@pytest.mark.parametrize(("jitter", "errors"), [(0, True), (3, True), (3, False)])
def test_a_scan_that_is_listed_twice_counts_once(new_print, check, jitter, errors):
    printed = new_print()
    scan = printed.scan()
    again = scan + printed.random.normal(0, jitter, scan.shape)
    tables = [printed.table(scan), printed.table(), printed.table(again)]
    if not errors:
        tables = [table.drop("red_se", "green_se") for table in tables]
    dyed = {name: {"cy3": "pool", "cy5": name} for name in ("s0", "s1", "s2")}
    found = check(tables, **dyed)
    assert verdicts(found) == ["warn", "pass", "fail"]
    assert "the same scan as slide s0" in reasons(found, 2)
    assert verdicts(check(tables)) == ["pass", "pass", "fail"]


def test_the_sheet_overrules_a_verdict(new_print, check):
    printed = new_print()
    tables = [printed.table(np.roll(printed.scan(), 1, 2)), *(printed.table() for _ in range(3))]
    found = check(tables, s0={"verdict": "pass"}, s1={"verdict": "fail"})
    assert verdicts(found) == ["pass", "fail", "pass", "pass"]
    assert found.blocks.filter(slide="s0")["used"].all()
    assert "is a row off" in reasons(found, 0)


def test_a_slide_that_the_sheet_fails_is_no_evidence_against_another(new_print, check):
    printed = new_print()
    twice = printed.table()
    found = check([twice, twice, printed.table()], s0={"verdict": "fail"})
    assert verdicts(found) == ["fail", "pass", "pass"]
    upside_down = printed.table(printed.turned(printed.scan(), 180, False))
    assert verdicts(check([upside_down, twice], s0={"verdict": "fail"})) == ["fail", "pass"]


@given(seeds)
def test_a_scan_that_is_listed_again_with_its_channels_exchanged_is_a_copy(new_print, check, seed):
    printed = new_print(seed)
    scan = printed.scan()
    found = check([printed.table(scan), printed.table(scan[[1, 0, 3, 2]])])
    assert "their values are identical" in reasons(found, 1)


def test_empty_cells_under_flags_mean_no_flag(new_print, check):
    printed = new_print()
    dirty = pl.when(pl.int_range(pl.len()) < 3).then(pl.lit("dirty"))
    assert verdicts(check([printed.table().with_columns(flags=dirty)])) == ["pass"]


def test_blocks_that_are_off_by_different_amounts_get_each_amount(new_print, check):
    printed = new_print()
    scan = printed.scan()
    scan[:, 0], scan[:, 1] = np.roll(scan[:, 0], 1, 1), np.roll(scan[:, 1], 2, 2)
    found = check([printed.table(scan), printed.table(), printed.table()])
    assert "blocks 1, 2 is a row, or 2 columns off" in reasons(found, 0)


def test_rejections_that_break_a_slide_are_named(new_print, check):
    printed = new_print()
    found = check([printed.table(flags="rejected"), printed.table()])
    assert verdicts(found) == ["fail", "pass"]
    assert "were rejected" in reasons(found, 0)


def test_a_slide_that_only_a_failed_one_links_to_the_reference_is_not_used(new_print, check):
    printed = new_print()
    pairs = [("ref", "a"), ("ref", "a"), ("ref", "b"), ("b", "c")]
    dyed = {f"s{n}": {"cy3": cy3, "cy5": cy5} for n, (cy3, cy5) in enumerate(pairs)}
    tables = [printed.table(), printed.table(), new_print(1).table(), printed.table()]
    assert check(tables, **dyed).slides["used"].to_list() == [True, True, False, False]


def test_flags_are_reported_by_their_share(new_print, check):
    table = new_print().table()
    flagged = table.with_columns(
        flags=pl.when(pl.col("block") <= 3).then(pl.lit("dirty,saturated")).otherwise("flags")
    )
    found = check([flagged])
    assert verdicts(found) == ["warn"]
    empty = pl.when(pl.col("block") <= 3).then(pl.lit("empty")).otherwise("kind")
    assert verdicts(check([flagged.with_columns(kind=empty)])) == ["pass"]
    assert re.findall(r"50% of spots are (\w+)", reasons(found, 0)) == ["dirty", "saturated"]
