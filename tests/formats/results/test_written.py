"""Results are read back exactly, whatever their genes and samples are called."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spotwise.cli import main
from spotwise.errors import InputError
from spotwise.formats.results.clusters import read_clusters_or_changes, read_members
from spotwise.formats.results.spots import read_spots
from spotwise.formats.results.summaries import read_expression
from spotwise.formats.results.written import read_written
from spotwise.formats.text.output import write_tsv
from spotwise.formats.text.table import column_names

NAMES = [
    *("NA", "007", "1,5", "#x", "# x", "=a", "'=a", "'", "-", '"', '"a"', '5" end', " a ", "a\tb"),
    *("a\nb", "a\r\nb", "a\u00a0b", "\u22121", "```", "*", "^a$", "GWEIGHT", "EWEIGHT", "AID"),
    *("NAME", "name", "Gene", "chr", "start", "end", "p_value", "cluster", "Total"),
]
letters = st.characters(codec="utf-8", exclude_characters="\0")
words = st.sampled_from(NAMES) | st.text(letters, min_size=1, max_size=6)
numbers = st.none() | st.floats(-1e30, 1e30).filter(lambda x: not 0 < abs(x) < 1e-30)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(words.filter("gene".__ne__), unique=True, max_size=4), st.data())
def test_a_matrix_comes_back(tmp_path_factory, samples, draws):
    genes = draws.draw(st.lists(st.none() | words, max_size=6))
    column = st.lists(numbers, min_size=len(genes), max_size=len(genes))
    values = {name: draws.draw(column) for name in samples}
    path = tmp_path_factory.getbasetemp() / "written.tsv"
    schema = {"gene": pl.String} | dict.fromkeys(samples, pl.Float64)
    write_tsv(pl.DataFrame({"gene": genes} | values, schema), path)
    table = read_written(path)
    assert table.titles == ("gene", *samples)
    assert table.text("gene").to_list() == genes
    for name in samples:
        read, written = table.numbers(name).to_numpy(), np.array(values[name], float)
        np.testing.assert_allclose(read, written, rtol=1e-6)


def test_every_title_comes_back_above_any_number(tmp_path):
    values = [1.5, 1e20, 1e-20, None]
    write_tsv(pl.DataFrame(dict.fromkeys(NAMES, values)), tmp_path / "a.tsv")
    table = read_written(tmp_path / "a.tsv")
    assert [table.numbers(name).to_list() for name in NAMES] == [values] * len(NAMES)


def test_spots_and_clusters_come_back(tmp_path):
    path, count = tmp_path / "a.tsv", range(1, len(NAMES) + 1)
    spots = pl.DataFrame({"block": 1, "row": 1, "column": count, "id": NAMES, "name": NAMES})
    write_tsv(spots.with_columns(kind=pl.lit("gene")), path)
    assert read_spots(path).select("id", "name").rows() == [(name, name) for name in NAMES]
    write_tsv(pl.DataFrame({"gene": NAMES, "cluster": count}), path)
    assert read_clusters_or_changes(path, exact=True)["gene"].to_list() == NAMES


@pytest.mark.parametrize(
    "text", ["", "gene\ta\tb\nx\t1\n", "gene\ta\nx\t1", "gene\ta\nx\t1\t2\n", "gene\ta\nx\t1,5\n"]
)
def test_anything_else_is_refused(tmp_path, text):
    (tmp_path / "a.tsv").write_text(text)
    with pytest.raises(InputError, match="not as spotwise wrote it"):
        read_expression(tmp_path / "a.tsv")


@pytest.mark.parametrize("of", ["genes", "samples"])
def test_no_gene_or_sample_is_lost_from_the_clusters(tmp_path, of):
    values = np.random.default_rng(0).normal(size=(len(NAMES), len(NAMES))).round(3)
    samples = column_names(NAMES)
    matrix = pl.DataFrame({"gene": NAMES} | dict(zip(samples, values, strict=True)))
    write_tsv(matrix, tmp_path / "a.tsv")
    flags = ["--exact", "--k=2", f"--of={of}", "-o", str(tmp_path / "out")]
    main(["cluster", str(tmp_path / "a.tsv"), *flags])
    assert read_members(tmp_path / "out/clusters.tsv")[:, 0].to_list() == (
        NAMES if of == "genes" else samples
    )
    heatmap = read_written(tmp_path / "out/heatmap.tsv")
    for name, column in zip(samples, values, strict=True):
        shown = dict(zip(heatmap.text("gene"), heatmap.numbers(name), strict=True))
        assert shown == dict(zip(NAMES, column, strict=True))
