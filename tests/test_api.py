"""The API takes what a caller plainly means, and otherwise says what it wants."""

import inspect
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from spotwise import api

GENES = [f"g{n}" for n in range(60)]
COLUMNS = ["w1", "w2", "w3", "k1", "k2", "k3"]
GROUPS = list("wwwkkk")
VALUES = (
    np.random.default_rng(0).normal(0, 0.2, (60, 6)) + np.outer(range(60), [0, 0, 0, 1, 1, 1]) / 30
)
VALUES[3, 2] = np.nan
MATRIX = pl.DataFrame({"gene": GENES} | dict(zip(COLUMNS, VALUES.T, strict=True))).fill_nan(None)
INDEXED = pd.DataFrame(VALUES, GENES, COLUMNS)
FUNCTIONS = [name for name in api.__all__ if name.islower()]


def changes(matrix=MATRIX, groups=GROUPS):
    return api.call_matrix_changes(matrix, groups, "k - w")


@pytest.fixture(scope="module")
def slides():
    """Three simulated one-channel slides of one print, and a fourth of another print."""
    rng = np.random.default_rng(1)
    places = np.indices((4, 12, 12)).reshape(3, -1) + 1
    spots = pl.DataFrame(dict(zip(("block", "row", "column"), places, strict=True)))
    spots = spots.with_columns(id=pl.format("g{}", pl.int_range(pl.len())))
    ours, other = rng.normal(10, 1.5, (2, len(spots)))
    levels = {"a": ours, "b": ours + 1, "c": ours, "d": other}
    tables = {
        name: spots.with_columns(signal=2 ** (level + rng.normal(0, 0.2, len(spots))))
        for name, level in levels.items()
    }
    return [api.Slide(name, (), None, name.upper(), None) for name in tables], tables


@pytest.mark.parametrize(
    "matrix",
    [
        INDEXED,
        INDEXED.rename_axis("ORF"),
        INDEXED.rename_axis("ORF").reset_index(),
        INDEXED.assign(gene=GENES),
        INDEXED.convert_dtypes(),
        MATRIX.lazy(),
        MATRIX.select(*COLUMNS, "gene"),
        MATRIX.to_dict(as_series=False),
    ],
)
def test_a_matrix_in_any_form_gives_the_same_changes(matrix):
    assert_frame_equal(changes(matrix), changes())


def test_numbers_as_ids_are_no_sample():
    expected = changes().with_columns(pl.col("gene").str.slice(1).cast(pl.Int64))
    numbered = pd.DataFrame(VALUES, columns=COLUMNS)
    masked = np.ma.masked_equal(np.nan_to_num(VALUES, nan=-9), -9)
    for matrix in (VALUES, VALUES.tolist(), masked, numbered, numbered.rename_axis("entrez")):
        assert_frame_equal(changes(matrix), expected)
    assert_frame_equal(changes(numbered[::-1]), expected)
    with pytest.raises(api.SpotwiseError, match="`index`, could hold ids or values"):
        changes(numbered.reset_index())


@pytest.mark.parametrize(
    "groups",
    [
        np.array(GROUPS),
        pd.Series(GROUPS),
        pd.Series(GROUPS, COLUMNS, dtype="category")[::-1],
        dict(zip(COLUMNS[::-1], GROUPS[::-1], strict=True)),
        {"k": COLUMNS[3:], "w": COLUMNS[:3]},
    ],
)
def test_groups_that_name_their_columns_are_matched_by_name(groups):
    assert_frame_equal(changes(groups=groups), changes())


def test_settings_may_be_a_dict():
    expected = api.cluster_genes(MATRIX, api.ClusterSettings(method="kmeans", k=2)).clusters
    assert_frame_equal(api.cluster_genes(INDEXED, {"k": 2}).clusters, expected)


def test_linear_values_are_pointed_out(caplog):
    changes(2 ** (VALUES + 10))
    assert "taken to be in log2" in caplog.text


def test_a_slide_of_another_print_fails_its_check_and_is_left_out(slides):
    sheet, tables = slides
    verdicts = api.check_slides(sheet, tables)
    assert verdicts.slides["verdict"].to_list() == ["pass", "pass", "pass", "fail"]
    experiment = api.model_slides(
        sheet, map(api.normalize_slide, tables.values()), verdicts=verdicts
    )
    assert api.combine_slides(experiment).columns == ["gene", "A", "B", "C"]
    assert api.check_slides(sheet, tables, assay="protein").used == set("abcd")


def test_slides_pass_through_files_and_pandas_unchanged(slides, tmp_path):
    sheet, tables = slides
    normalized = {name: api.normalize_slide(table) for name, table in tables.items()}
    scale = api.BetweenSettings(between="scale")
    expected = api.combine_slides(api.model_slides(sheet, normalized.values(), between=scale))
    files = {name: tmp_path / f"{name}.tsv" for name in reversed(normalized)}
    for name, file in files.items():
        api.write_tsv(normalized[name], file)
    frames = {name: pd.read_csv(file, sep="\t") for name, file in files.items()}
    rows = pd.DataFrame({"slide": list("abcd"), "cy3": list("ABCD")})
    for given in (files, frames):
        found = api.combine_slides(api.model_slides(rows, given, between="scale"))
        assert_frame_equal(found, expected, abs_tol=1e-4)
    unmatched = api.combine_slides(api.model_slides(rows, files, between="none"))
    assert (unmatched["B"] - expected["B"]).mean() > 0.5


def test_pixels_give_the_table_that_their_file_gives(checkout):
    file, layout = checkout / "sample_data/scans/t000.tif", checkout / "sample_data/layout.gal"
    planes = {one.name: one.pixels.astype(">u2") for one in api.read_scan(file).channels[::-1]}
    assert_frame_equal(api.extract(planes, api.read_gal(layout)), api.extract(file, layout))


def test_clusters_and_go_files_in_any_form_give_the_same_terms(tmp_path):
    sets = tmp_path / "sets.gmt"
    sets.write_text(
        "".join("\t".join([f"s{n}", "", *GENES[n : n + 20]]) + "\n" for n in (0, 20, 40))
    )
    labels = {gene: int(n < 15) for n, gene in enumerate(GENES)}
    table = pl.DataFrame({"gene": GENES, "cluster": labels.values()})
    expected = api.enrich_clusters(table, *api.read_go(None, sets))
    assert expected.select("cluster", "term", "count").rows() == [(1, "s0", 15)]
    for clusters in (labels, pd.Series(labels), pd.Series(labels, dtype=float).to_frame("cluster")):
        assert_frame_equal(api.enrich_clusters(clusters, None, sets, "classic"), expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.cluster_genes(MATRIX, {"kk": 2}), "`kk` is no key .* has method, of, k"),
        (lambda: api.cluster_genes(MATRIX, "k-means"), "`method` should be 'auto', "),
        (lambda: api.cluster_genes(MATRIX, api.GridSettings()), "must be a `ClusterSettings`"),
        (lambda: api.cluster_genes(INDEXED.assign(name="x")), "`name` of `matrix` does not hold"),
        (lambda: api.cluster_genes(VALUES[0]), "2-D array"),
        (lambda: api.call_changes(MATRIX, "k - w"), "use `call_matrix_changes`"),
        (lambda: changes(groups={"w": ["w9"]}), "`w9`, which is no column"),
        (lambda: api.extract(np.zeros((9, 9, 3))), "give two channels as"),
        (lambda: api.model_slides({"slide": ["a"], "exclude": ["yes"]}, []), "column `exclude`"),
        (lambda: api.model_slides({"slide": ["a"]}, []), "1 slides and 0 tables"),
    ],
)
def test_an_error_says_what_is_wanted(call, message):
    with pytest.raises(api.SpotwiseError, match=message):
        call()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_parameter_is_documented(name):
    function = getattr(api, name)
    listed = " ".join(re.findall(r"(?m)^[*\w, ]+$", inspect.getdoc(function)))
    assert {*inspect.signature(function).parameters} <= {*re.findall(r"\w+", listed)}


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize(
    "odd", [None, 3, "x", [], [1], {}, {"a": [1]}, VALUES[:0], INDEXED[:0], object()]
)
def test_wrong_arguments_are_never_a_crash(name, odd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    function = getattr(api, name)
    count = sum(p.default is p.empty for p in inspect.signature(function).parameters.values())
    with pytest.raises(api.SpotwiseError):
        function(*[odd] * count)
