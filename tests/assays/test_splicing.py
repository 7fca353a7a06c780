from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
import polars.selectors as cs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.splicing import CASES, analyse, score_events, score_fusions
from spotwise.assays.splicing.files import read_exons
from spotwise.assays.splicing.index import group_medians
from spotwise.assays.splicing.response import Response
from spotwise.assays.splicing.section import section
from spotwise.assays.splicing.simulation import ExonSpec, simulate_exons
from spotwise.cli import main

GROUPS = ["--case=tumour*", "--control=normal*"]
SAMPLES = cs.starts_with("tumour", "normal")


@pytest.fixture(scope="module")
def small():
    return simulate_exons(ExonSpec(genes=120), 1)


def run(folder, table, *words):
    table.write_csv(folder / "exons.tsv", separator="\t")
    main(["splicing", str(folder / "exons.tsv"), *(words or GROUPS), "-o", str(folder / "out")])
    return [
        pl.read_csv(folder / f"out/{name}.tsv", separator="\t") for name in ("probes", "fusions")
    ]


@pytest.mark.parametrize(
    ("case", "least"),
    [
        ("no background or saturation", 0.85),
        ("plain", 0.6),
        ("dim, uneven background", 0.2),
        ("probes saturate", 0.55),
        ("scanner clips", 0.6),
        ("cross-hybridisation", 0.3),
    ],
)
def test_planted_events_are_found_at_the_stated_fdr(case, least):
    total = Counter()
    for seed in range(4):
        exons = simulate_exons(replace(CASES[case], fusions=0), seed)
        total += score_events(analyse(exons).probes.drop_nulls("event")["probe"], exons)
    assert total["true"] >= least * total["planted"]
    assert total["true"] >= 0.94 * total["called"]


def test_changed_genes_alone_give_no_event_or_step():
    exons = simulate_exons(ExonSpec(spliced=0, fusions=0, changed=0.5, ceiling=13, dead=0.2), 0)
    found = analyse(exons)
    assert (found.probes["splicing_index"].abs() > 1).sum() > 50  # what a plain index would call
    assert found.probes["event"].count() <= 1
    assert found.fusions.filter(evidence="step").is_empty()


def test_an_event_has_its_planted_sign_and_size():
    exons = simulate_exons(replace(CASES["no background or saturation"], fusions=0), 0)
    found = analyse(exons)
    both = found.probes.drop_nulls("event").join(exons.events, "probe", suffix="_true")
    assert ((both["event"] == "included") == (both["splicing_index_true"] > 0)).all()
    assert (both["splicing_index"] - both["splicing_index_true"]).abs().median() < 0.15
    assert found.genes["gene"][:50].is_in(exons.events["gene"].implode()).all()


@pytest.mark.parametrize("decay", [0, 2])
def test_fusions_are_found_in_their_own_sample_at_their_breakpoint(decay):
    exons = simulate_exons(ExonSpec(fusions=30, decay=decay), 0)
    found = analyse(exons).fusions
    for evidence, least in (("step", 20), ("junction", 26)):
        score = score_fusions(found, exons, evidence)
        assert score["true"] >= least
        assert score["called"] - score["true"] <= 3
    at_break = found.filter(evidence="step").join(exons.fusions, ["sample", "probe"])
    assert len(at_break) >= 18
    assert (at_break["log2_fold_change"] > 0).all()


def test_a_gene_that_a_fusion_switches_on_is_found():
    """Its 5' probes stay at the background in every sample."""
    exons = simulate_exons(ExonSpec(fusions=0), 0)
    values = np.random.default_rng(0).normal(5, 0.3, (20, 6))
    values[10:, 1] += 5
    gene = pl.DataFrame(values, exons.table.select(SAMPLES).columns, orient="row").with_columns(
        probe=pl.format("ALK_{}", pl.int_range(20)), gene=pl.lit("ALK"), position=pl.int_range(20)
    )
    table = pl.concat([exons.table, gene], how="diagonal")
    found = analyse(replace(exons, table=table)).fusions.filter(evidence="step")
    assert found["sample", "probe"].rows() == [("tumour2", "ALK_10")]


def test_gaps_lose_few_events():
    exons = simulate_exons(ExonSpec(fusions=0), 0)
    rng = np.random.default_rng(0)
    holed = exons.table.with_columns(
        cells.set(pl.Series(rng.random(len(cells)) < 0.05), None)
        for cells in exons.table.select(SAMPLES)
    )
    called = analyse(replace(exons, table=holed)).probes.drop_nulls("event")["probe"]
    score = score_events(called, exons)
    assert score["true"] >= max(0.5 * score["planted"], 0.92 * score["called"])


def test_every_form_of_the_table_gives_one_result(small, tmp_path):
    probes, fusions = run(tmp_path, small.table)
    assert probes["event"].count() > 5
    assert fusions.filter(evidence="step").height > 2
    small.table[:, :5].write_csv(tmp_path / "probes.csv", separator=";")
    minus = small.table.with_columns(start=9000 - pl.col("position"), strand=pl.lit("-"))
    forms = [
        (minus.drop("position", "exon").sample(fraction=1, shuffle=True, seed=0), []),
        (pl.concat([small.table, small.table[:50]]).drop("position"), []),
        (small.table.with_columns((SAMPLES * np.log(2)).exp()), []),
        (small.table.select("probe", SAMPLES), [f"--probes={tmp_path / 'probes.csv'}"]),
    ]
    for table, words in forms:
        again, fused = run(tmp_path, table, *GROUPS, *words)
        assert again["probe", "event"].equals(probes["probe", "event"])
        assert fused["sample", "probe"].equals(fusions["sample", "probe"])
    report = section(tmp_path / "out")
    assert f"at {probes['event'].count()} of" in report.summary
    assert [len(plot.figure.axes) for plot in report.plots] == [1, 6]


@pytest.mark.parametrize(
    ("change", "words", "message"),
    [
        (None, ["--case=liver*", "--control=normal*"], "names no column `liver"),
        (None, ["--case=*1", "--control=normal*"], "`normal1` is in both"),
        (None, ["--case=tumour1", "--control=normal1"], "needs two columns"),
        (lambda t: t.with_columns(SAMPLES - 9), [], "look like ratios"),
        (lambda t: t.with_columns(gene="probe"), [], "no gene has 3 probes"),
        (lambda t: t.rename({"position": "start"}).drop("exon"), [], "add a column `strand`"),
        (lambda t: t.with_columns(strand=pl.lit("up")), [], "line 2: `up`"),
    ],
)
def test_bad_input_is_named(small, tmp_path, change, words, message):
    with pytest.raises(SystemExit, match=message):
        run(tmp_path, change(small.table) if change else small.table, *words)
    assert not (tmp_path / "out").exists()


@given(st.lists(st.lists(st.integers(-50, 50), min_size=1, max_size=7), min_size=1, max_size=6))
def test_equal_weights_give_plain_medians(groups):
    sizes = list(map(len, groups))
    values, labels = np.concatenate(groups) * 1.0, np.repeat(range(len(groups)), sizes)
    expected = np.repeat(list(map(np.median, groups)), sizes)
    np.testing.assert_allclose(group_medians(values, labels, np.ones(len(values))), expected)


@given(st.floats(0, 18), st.floats(0.1, 6), st.floats(0, 6), st.floats(15, 20))
def test_no_probe_within_the_limits_shows_less_than_the_least(level, change, background, ceiling):
    bound = 2 ** np.array([[level], [level + change]]) + 2**background
    low, high = -np.log2(1 / bound + 2**-ceiling)
    assert Response(6, 15).least(np.array([change]), low, high) <= high - low + 1e-3


@pytest.mark.real_data
def test_the_mcf7_table_runs_as_it_is(data, tmp_path):
    path = data / "assays/exon-mcf7/exon_data.tsv.gz"
    main(["splicing", str(path), "--case=*MCF7_*", "--control=*MCF10A_*", "-o", str(tmp_path)])
    probes = pl.read_csv(tmp_path / "probes.tsv", separator="\t")
    assert probes["probe"].is_unique().all()
    assert len(probes) == 1720  # of 1747, less those in two genes
    # This gene's last third is far lower in all three MCF7 arrays.
    steps = pl.read_csv(tmp_path / "fusions.tsv", separator="\t").filter(gene="ENSG00000176225")
    assert (steps["log2_fold_change"] < -1).to_list() == [True] * 3
    assert read_exons(path, None, {"case": ["*MCF7_*"]})[1]["case"].width == 3
