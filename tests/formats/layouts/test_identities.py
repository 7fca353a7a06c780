"""Ids that name no gene, controls, and layouts that contradict a table."""

import numpy as np
import polars as pl
import pytest

from spotwise import api
from spotwise.cli import main
from spotwise.formats.layouts.identities import placeholder_ids
from spotwise.formats.text.table import read_table


def test_words_for_nothing_and_dates_are_placeholders():
    words = [None, "", "NA", "n/a", "#N/A", "<NA>", "None", "null", "NaN", "---", "?", "0", "#REF!"]
    dates = ["1-Mar", "02-SEP", "Mar-01", "1-Mar-24", "2024-03-01", "2024-03-01 00:00:00"]
    assert placeholder_ids(pl.Series([*words, *dates, "3/1/2024", "01.03.2024"])).all()


def test_genes_that_resemble_placeholders_are_not():
    genes = ["nan", "NAT1", "MARCH1", "DEC1", "SEP15", "Oct-4", "1-2-3", "45352", "1007_s_at", "N"]
    assert not placeholder_ids(pl.Series(genes)).any()


def slide(path, ids, names=None, *, measured=True):
    """A GenePix table, or else a layout, of one row of spots."""
    columns = {"Block": 1, "Row": 1, "Column": range(1, len(ids) + 1), "ID": list(ids)}
    columns |= {"Name": list(names)} if names is not None else {}
    if measured:
        red = 100 * 2.0 ** (np.arange(len(ids)) % 9)
        columns |= {"F635 Median": red, "F532 Median": 100, "B635": 0, "B532": 0}
    pl.DataFrame(columns).write_csv(path, separator="\t")
    return path


IDS = ["NA", "NA", "NA", "NA", "#N/A", "#N/A", "1-Mar", "1-Mar", "g", "g"]
NAMES = ["ACT1", "EST", "EST", "", "#N/A", "g", "MARCH1", "MARC1", "G", "G"]
APART = ["ACT1", "1-1-2", "1-1-3", "1-1-4", "1-1-5", "1-1-6", "MARCH1", "MARC1", "g", "g"]


def test_placeholders_never_merge_spots(tmp_path):
    table, layout = slide(tmp_path / "a.gpr", IDS, NAMES), tmp_path / "a.gal"
    assert api.read_gal(slide(layout, IDS, NAMES, measured=False)).spots["id"].to_list() == APART
    assert api.read_spots(layout)["id"].to_list() == APART
    assert api.import_spots(table, layout=layout)["id"].to_list() == APART
    spots = api.import_spots(table)
    normalized = api.normalize_slide(spots, api.NormalizeSettings(within="none", background="none"))
    sheet = [api.Slide("a", (table,), None, "pool", "a")]
    matrix = api.combine_slides(api.model_slides(sheet, [normalized], "pool"))
    assert matrix["gene"].to_list() == APART[:-1]
    assert matrix["a"][:8].to_list() == pytest.approx(range(8))


def test_names_stand_in_for_a_column_of_placeholders(tmp_path):
    layout = slide(tmp_path / "a.gal", ["0"] * 4, ["a", "a", "NA", "NA"], measured=False)
    assert api.read_gal(layout).spots["id"].to_list() == ["a", "a", "1-1-3", "1-1-4"]


def test_agilent_controls_need_no_control_type(tmp_path):
    controls = ["(+)E1A_r60_a22", "E1A_r60_3", "(-)3xSLv1", "ERCC-00002_129", "ETG05_66023"]
    controls += ["DCP_22_0", "(+)eQC-39", "HsCGHBrightCorner", "NC2_00079215", "dmr_285"]
    genes = ["A_23_P100001", "E1A", "DCP1", "DCP2", "ETG1", "ERCC1", "MR1", "RC3H1"]
    kinds = api.import_spots(slide(tmp_path / "a.gpr", controls + genes))["kind"]
    assert kinds.to_list() == ["control"] * len(controls) + ["gene"] * len(genes)


@pytest.mark.real_data
@pytest.mark.parametrize(
    "name",
    ["formats/other/GSM361301.agilent.txt", "experiments/mirna-agilent/derived_mscC2.txt.gz"],
)
def test_real_agilent_tables_lose_nothing_with_their_control_type(tmp_path, data, name):
    cells = read_table(data / name, required=["Row", "Col"]).frame
    cells.drop("ControlType").write_csv(tmp_path / "a.txt", separator="\t")
    kinds = api.import_spots(tmp_path / "a.txt")["kind"]
    assert (kinds == "control").any()
    assert kinds.equals(api.import_spots(data / name)["kind"])


ORFS = np.array([f"YAL{n:03}C" for n in range(60)])
CLONES = np.array([f"IMAGE:{7919 * n}" for n in range(1, 61)])
OTHERS = np.array([f"YBR{n:03}W" for n in range(60)])
ORDER = np.random.default_rng(0).permutation(60)
TWICE, BLANKS = np.arange(60) // 2, np.arange(60) % 6 == 0


@pytest.mark.parametrize(
    ("own", "ids", "names"),
    [
        (np.char.lower(ORFS), ORFS, None),
        ([f"{n * n}" for n in range(60)], [f"{n * n:05}" for n in range(60)], None),
        (np.r_[ORFS[:40], OTHERS[40:]], ORFS, None),
        (OTHERS, ORFS, OTHERS),
        (CLONES, ORFS, None),
        (CLONES[TWICE], ORFS[TWICE], None),
        (np.where(BLANKS, "empty", CLONES), np.where(BLANKS, "blank", ORFS[TWICE]), None),
        ([f"{n}" for n in range(1, 61)], [f"{n * 7}" for n in ORDER], None),
        (["NA"] * 60, ORFS, None),
    ],
)
def test_ids_of_another_kind_are_no_conflict(tmp_path, own, ids, names):
    layout = slide(tmp_path / "a.gal", ids, names, measured=False)
    spots = api.import_spots(slide(tmp_path / "a.gpr", own), layout=layout)
    assert spots["id"].to_list() == list(ids)
    assert "table_id" not in spots


@pytest.mark.parametrize(
    ("own", "ids", "names", "reason"),
    [
        (ORFS, ORFS[ORDER], None, "other positions"),
        (ORFS, np.roll(ORFS, 1), None, "other positions"),
        (ORFS, CLONES, ORFS[::-1], "other positions"),
        (ORFS, OTHERS, None, "another print"),
        (ORFS[TWICE], OTHERS[TWICE], None, "another print"),
        ([f"gene{n}" for n in range(60)], [f"other{n}" for n in range(60)], None, "another print"),
        (CLONES[TWICE], ORFS[TWICE][ORDER], None, "replicates"),
        (ORFS[TWICE], CLONES, None, "nothing else shows"),
        (np.where(BLANKS, "empty", CLONES), np.where(BLANKS[::-1], "empty", ORFS), None, "blanks"),
    ],
)
def test_a_wrong_layout_is_refused_or_leaves_evidence(tmp_path, own, ids, names, reason):
    table, output = slide(tmp_path / "a.gpr", own), tmp_path / "spots.tsv"
    layout = slide(tmp_path / "a.gal", ids, names, measured=False)
    with pytest.raises(api.SpotwiseError, match=reason):
        api.import_spots(table, layout=layout)
    main(["import", str(table), f"--layout={layout}", "--keep-conflict", "-o", str(output)])
    spots = api.read_spots(output)
    assert (spots["id"].to_list(), spots["table_id"].to_list()) == (list(ids), list(own))


def test_a_catch_all_name_does_not_vouch_for_a_layout(tmp_path):
    layout = slide(tmp_path / "a.gal", OTHERS, ["EST"] * 60, measured=False)
    with pytest.raises(api.SpotwiseError, match="another print"):
        api.import_spots(slide(tmp_path / "a.gpr", ORFS, ["EST"] * 60), layout=layout)


@pytest.mark.parametrize(
    "keys",
    [
        {"red_background": "B635"},
        {"bad": "B635"},
        {"row": "Row"},
        {"key": "ID"},
        {"foreground": "mean", "signal": "F635 Median"},
        {"dyes": ["red", "green"], "signal": "F635 Median"},
    ],
)
def test_a_table_setting_that_would_be_ignored_is_refused(tmp_path, keys):
    with pytest.raises(api.SpotwiseError, match=f"`{next(iter(keys))}`.*remove"):
        api.import_spots(slide(tmp_path / "a.gpr", ORFS), settings=api.TableSettings(**keys))


def test_a_column_of_ids_is_refused_beside_a_layout(tmp_path):
    table = slide(tmp_path / "a.gpr", ORFS, OTHERS)
    with pytest.raises(api.SpotwiseError, match="remove `id` or the layout"):
        api.import_spots(table, layout=table, settings=api.TableSettings(id="Name"))
