"""The numbers behind the page, against independent calculations."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import linkage
from sklearn.decomposition import PCA

from spotwise.cli import main
from spotwise.expression.gather import gather_slides
from spotwise.formats.results.summaries import read_merges
from spotwise.formats.results.views import read_view
from spotwise.formats.sheets.corrections import as_cell, read_corrections, read_remarked
from spotwise.formats.sheets.samples import UNSAFE, read_samples
from spotwise.formats.text.output import write_tsv
from spotwise.model import Correction, Slide
from spotwise.report.figures import trees
from spotwise.report.results import SlideResults
from spotwise.report.sections.across import across_columns, across_slides
from spotwise.report.sections.genes import sample_times
from spotwise.report.sections.slide_charts import density, slide_charts
from spotwise.report.view import gene_keys
from spotwise.report.web.packing import Numbers, pack, unpack
from spotwise.settings.expression import BetweenSettings


@given(st.lists(st.floats(-1e5, 1e5) | st.just(np.nan)), st.booleans(), st.text())
def test_a_pack_keeps_numbers_to_half_a_step(values, smooth, text):
    found = unpack(pack(text=text, x=Numbers(values, 0.01, smooth), y=Numbers([3, -4])))
    np.testing.assert_allclose(found["x"], values, atol=0.00501)
    assert (found["text"], found["y"].tolist()) == (text, [3, -4])


@given(st.text(" #\"',;=+-@a1é", min_size=1, max_size=8).filter(lambda name: name == name.strip()))
def test_any_slides_name_survives_a_saved_corrections_file(tmp_path_factory, name):
    path = tmp_path_factory.getbasetemp() / "corrections.tsv"
    assert not UNSAFE.search(name)
    path.write_text(f"slide\taction\tblock\tnote\n{as_cell(name)}\treject\t2\tx # y\n", "utf-8")
    assert read_corrections(path, name) == (Correction("reject", 2),)
    assert read_remarked(path).lines == ((name, Correction("reject", 2), "x; y"),)


def test_spots_go_by_the_names_that_their_genes_have_in_the_results():
    rows = [("a", "A", "gene"), ("", "B", "gene"), ("control", "BMP2", "control")]
    rows += [("control", "Dlx3", "control"), ("blank", "", "empty"), ("actin", "ACT", "control")]
    spots = pl.DataFrame(rows, ["id", "name", "kind"], orient="row")
    spots = spots.with_columns(M=1.0, A=9.0, weight=1.0)
    tested = gather_slides([Slide("s", (), None, None, None)], [spots], BetweenSettings()).rows
    assert gene_keys(spots).to_list() == [*tested["gene"], "", "actin"]


def test_a_map_puts_a_patch_where_it_is_and_boxes_hold_each_blocks_quartiles():
    row, column = np.indices((20, 40)).reshape(2, -1)
    m = np.random.default_rng(0).normal(0, 0.1, 800) + 3 * ((row < 5) & (column >= 30))
    place = {"block": 1 + (row >= 10), "row": row % 10 + 1, "column": column + 1}
    spots = pl.DataFrame(place | {"x": 9.0 * column, "y": 9.0 * row, "log2_signal": m})
    charts = unpack(slide_charts(spots.with_columns(kind=pl.lit("gene"), weight=1), []))
    cells = charts["map_log2_signal"].reshape(charts["shape"])
    assert np.isfinite(cells).all()
    assert cells[[0, 0, -1, -1], [0, -1, 0, -1]] == pytest.approx([0, 3, 0, 0], abs=0.3)
    assert charts["boxes"]["log2_signal"]["q3"] == pytest.approx(
        np.quantile(m.reshape(2, -1), 0.75, axis=1), abs=0.006
    )


def test_a_density_is_that_of_its_values():
    curve = density(np.random.default_rng(0).normal(5, 2, 50_000))
    x = curve["start"] + curve["step"] * np.arange(len(curve["y"]))
    assert curve["y"] == pytest.approx(np.exp(-((x - 5) ** 2) / 8) / np.sqrt(8 * np.pi), abs=0.01)


def test_correlation_skips_gaps_and_components_are_those_of_pca():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(300, 2)) @ rng.normal(size=(2, 6)) + rng.normal(8, 0.3, (300, 6))
    matrix = pl.DataFrame(values).select(pl.lit("g").alias("gene"), pl.all())
    across, pca = across_columns(matrix), PCA(2)
    scores = pca.fit_transform(values.T) / np.sqrt(300)
    assert np.abs(across.scores) == pytest.approx(np.abs(scores), abs=0.001)
    assert across.shares == pytest.approx(pca.explained_variance_ratio_, abs=0.001)
    matrix = matrix.with_columns(pl.when(pl.col("column_0") > 8).then("column_1"))
    both = values[values[:, 0] > 8, :2]
    assert across_columns(matrix).correlation[0, 1] == pytest.approx(
        np.corrcoef(both.T)[0, 1], abs=0.001
    )


def test_a_dye_swap_is_turned_to_agree_with_its_replicate(project):
    slides = [
        SlideResults(slide, read_view(project.folder / "results/slides" / slide.name / "view.zip"))
        for slide in read_samples(project.folder / "config/samples.tsv", project.folder)
    ]
    across = across_slides(slides[::-1], project.table("expression.tsv").columns[1:])
    assert across.groups[1] == across.groups[2] == f"{project.sample} / pool"
    assert across.correlation[1, 2] > 0.95
    assert across.correlation[1, 4] < -0.95


def test_a_tree_for_show_is_average_linkage_and_keeps_clusters_whole(monkeypatch):
    values = np.random.default_rng(0).normal(size=(60, 7))
    whole = trees.display_tree(values, [np.arange(60)])
    assert whole.links[:, 4] ** 2 == pytest.approx(linkage(values, "average", "correlation")[:, 2])
    monkeypatch.setattr(trees, "_MOST_LEAVES", 8)
    groups = [np.arange(0, 60, 3), np.arange(1, 60, 3), np.array([2])]
    order = trees.display_tree(values, groups).order
    assert sorted(order) == sorted(np.concatenate(groups))
    assert np.count_nonzero(np.diff(order % 3)) == 2


def test_a_methods_own_tree_is_drawn_in_its_own_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = pl.DataFrame(np.random.default_rng(0).normal(size=(30, 6)))
    write_tsv(
        values.select(pl.format("g{}", pl.int_range(30)).alias("gene"), pl.all()), Path("m.tsv")
    )
    main(["cluster", "m.tsv", "--method=hierarchical", "--k=3", "--min-range=2", "-o", "."])
    order = trees.given_tree(read_merges(Path("treeview/clustered.gtr"))).order
    lines = Path("treeview/clustered.cdt").read_text().splitlines()[3:]
    assert len(order) < 30
    assert [f"g{row}" for row in order] == [line.split("\t")[1] for line in lines]


@pytest.mark.parametrize(
    ("names", "times"),
    [
        ("t000,t015,t120", [0, 15, 120]),
        ("heat 5 min,heat 10 min,heat 80 min", [5, 10, 80]),
        ("0h,0.5h,12h", [0, 0.5, 12]),
        ("day 1,day 2,day 14", [1, 2, 14]),
        ("patient1,patient2,patient9", None),
        ("mutant1,mutant2,mutant9", None),
        ("GSM100,GSM101,GSM250", None),
        ("10min,30min,60h", None),
        ("t0,t20,t10", None),
    ],
)
def test_only_times_space_a_profile(names, times):
    assert sample_times(names.split(",")) == times
