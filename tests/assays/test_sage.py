import gzip
import zipfile

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import betabinom, binom

from benchmarks.sage import agreement, q_values, simulate_counts
from spotwise.assays.sage.differential import (
    _at_most,
    compare_groups,
    effective_sizes,
    log_expression,
)
from spotwise.assays.sage.files import read_tag_counts
from spotwise.assays.sage.mapping import gene_counts, map_tags
from spotwise.assays.sage.section import section
from spotwise.assays.sage.settings import SageSettings
from spotwise.assays.sage.simulation import Faults, simulate_reads, simulate_transcripts
from spotwise.assays.sage.tags import library_from_reads, tag_counts
from spotwise.assays.sage.traits import library_groups, library_names
from spotwise.cli import main
from spotwise.cluster.genes import cluster_genes
from spotwise.errors import SpotwiseError
from spotwise.formats.text.sequences import read_sequences, read_transcripts
from spotwise.project.settings import Config
from spotwise.settings.cluster import ClusterSettings
from spotwise.simulate.dna import fasta, random_dna, reverse_complement

A, B, C, D = "AAACCCGGGA", "ACACACACAG", "GGATTCGGAT", "TTGACCTTGA"


def concatemer(*pairs):
    return "CATG".join(["GG", *(f"{a}TT{reverse_complement(b)}" for a, b in pairs), "CC"])


def count(reads, qualities=None, **settings):
    frame = pl.DataFrame({"sequence": reads}).with_columns(
        quality=pl.Series(qualities or [None] * len(reads), dtype=pl.String)
    )
    settings = SageSettings(**settings)
    tags, totals = tag_counts({"one": library_from_reads(frame, settings)}, settings)
    return dict(tags.rows()), totals.row(0, named=True)


def tsv(path):
    return pl.read_csv(path, separator="\t", infer_schema_length=None)


def test_each_kind_of_fault_is_dropped_and_tallied():
    reads = [
        concatemer((A, B), (A, C), (A + "GGGGGG", D), ("TCCCTATTAG", D), ("ACGTNACGTA", D)),
        reverse_complement(concatemer((A, B))),
    ]
    tags, totals = count(reads)
    assert tags == {A: 2, B: 1, C: 1, D: 2}
    dropped = [totals[key] for key in ("wrong_length", "repeated_ditags", "linker", "low_quality")]
    assert dropped == [1, 1, 1, 1]
    assert count(reads, repeated_ditags="keep")[0][A] == 3


def test_quality_is_judged_for_each_tag_and_on_the_best_copy():
    read = concatemer((A, B))
    poor = "I" * 18 + "#" * (len(read) - 18)
    assert count([read], [poor])[0] == {A: 1}
    assert count([read, read], [poor, "I" * len(read)])[0] == {A: 1, B: 1}


def test_no_ditag_spans_two_reads():
    assert count([concatemer((A, B)) + C[:7], D + "CATG"])[0] == {A: 1, B: 1}


@given(st.integers(0, 10**6))
def test_strand_and_order_of_reads_do_not_matter(seed):
    rng = np.random.default_rng(seed)
    reads = [concatemer(*rng.choice([A, B, C, D], (3, 2))) for _ in range(4)]
    assert count(reads)[0] == count([reverse_complement(read) for read in reads[::-1]])[0]


@pytest.mark.parametrize("length", [10, 17])
def test_short_and_long_tags_give_back_the_simulated_counts(length):
    rng = np.random.default_rng(length)
    sequences = [f"CATG{random_dna(rng, 30).replace('CAT', 'CAA')}" for _ in range(50)]
    faults = Faults(linker=0.05, partial=0, repeated=0, miscalls=False)
    reads, drawn = simulate_reads(rng, sequences, np.ones(50), 2000, length, faults)
    tags, totals = count(reads["sequence"].to_list(), repeated_ditags="keep")
    assert totals["linker"] > 50
    assert tags.keys() == {one[4 : 4 + length] for one in sequences}
    assert sum(tags.values()) == pytest.approx(sum(drawn), abs=2 * totals["wrong_length"])


def test_reads_that_are_not_concatemers_are_refused():
    with pytest.raises(SpotwiseError, match="concatemers"):
        count([random_dna(np.random.default_rng(0), 20_000)])


def test_tags_map_by_the_last_site():
    transcripts = pl.DataFrame(
        [
            ("a.1", "a", f"CATG{D}GGCATG{A}GG"),
            ("a.2", "a", f"CATG{A}GGCATGCC"),
            ("b.1", "b", f"CATG{B}"),
            ("c.1", "c", f"TTCATG{B}TT"),
            ("d.1", "d", "ACGTACGT"),
        ],
        ["transcript", "gene", "sequence"],
        orient="row",
    )
    counts = pl.DataFrame({"tag": [A, B, C, D, "CCAAAAAAAA"], "n": [9, 7, 5, 3, 1]})
    tags, by_transcript = map_tags(counts["tag"], transcripts, "CATG")
    assert tags["status"].to_list() == ["unique", "ambiguous", "unknown", "internal", "unique"]
    assert tags["genes"].to_list() == ["a", "b,c", None, "a", "a"]
    assert by_transcript["status"].to_list()[2:] == ["ambiguous", "ambiguous", "no_site"]
    assert by_transcript["gene_tags"].to_list() == [2, 2, 1, 1, 0]
    assert by_transcript["internal_tags"].to_list() == [D, None, None, None, None]
    assert dict(gene_counts(counts, tags).rows()) == {"a": 10, B: 7, C: 5, D: 3}


def test_tails_agree_with_scipy():
    seen, total = np.array([0, 3, 20, 150, 60, 2000]), np.array([12, 30, 200, 200, 400, 9000])
    exact = betabinom.cdf(seen, total, 0.3 * 40, 0.7 * 40)
    assert _at_most(seen, total, 0.3, 40) == pytest.approx(exact, rel=0.1)
    assert _at_most(seen, total, 0.3, 40)[:4] == pytest.approx(exact[:4])


def test_lone_libraries_get_a_binomial_test_and_a_warning(caplog):
    counts = pl.DataFrame({"gene": ["x"], "a": [4], "b": [30]})
    row = compare_groups(counts, np.array([1e4, 2e4]), ["a", "b"]).row(0, named=True)
    assert row["p_value"] == pytest.approx(2 * binom.cdf(4, 34, 1 / 3), rel=1e-4)
    assert row["log2_fold_change"] == pytest.approx(np.log2(15 / 4), abs=0.1)
    assert "only for the sampling" in caplog.text


def test_changes_are_found_at_the_stated_fdr_and_none_in_a_null():
    counts, differs = simulate_counts(7, 3, 0.05, 0.1)
    called = q_values(counts) < 0.05
    assert called[differs].mean() > 0.45
    assert (~differs[called]).mean() < 0.08
    assert (q_values(simulate_counts(7, 2, 0.2, 0)[0]) < 0.05).sum() <= 1


def test_libraries_of_unlike_size_make_no_clusters_of_noise():
    rng = np.random.default_rng(0)
    sizes = np.array([1.0, 1.5, 2, 5, 5, 10, 20, 30])
    counts = pl.from_numpy(rng.poisson(rng.lognormal(-1, 1.7, (4000, 1)) * sizes), orient="row")
    matrix = log_expression(counts.with_row_index("gene").cast({"gene": str}), sizes)
    assert len(matrix) > 300
    assert cluster_genes(matrix, ClusterSettings()).clusters["cluster"].max() == 0


def test_genes_that_rise_do_not_make_the_others_fall():
    rng = np.random.default_rng(0)
    level = rng.lognormal(3, 1, (2000, 1)) * np.ones(2)
    level[:400, 1] *= 8
    first, second = effective_sizes(rng.poisson(level))
    assert second / first == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(
    "text",
    [
        f"Tag_Sequence\tCount\n{A}\t3\n{B}\t12\n",
        f"My library\n\nTAG;COUNT;TPM\n{A.lower()};3;0,5\n{B};12;2,5\nTotal;15;3\n",
        f"# no titles\n{A} 3\n{B}  12\n",
        f"{A},3\n{B},12",
    ],
)
def test_count_tables_as_people_save_them(tmp_path, text):
    (path := tmp_path / "liver.txt").write_text(text)
    assert read_tag_counts(path).to_dict(as_series=False) == {"tag": [A, B], "liver": [3, 12]}


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        (f"{C}\t2.5", "whole number"),
        (f"{C}\t-1", "not a count"),
        (f"{C}\t", "not a count"),
        (f"{C}\t1.200", "thousands"),
        (f"{C}A\t1", "as long"),
    ],
)
def test_a_bad_row_of_counts_is_named(tmp_path, row, problem):
    (path := tmp_path / "liver.txt").write_text(f"tag\tcount\n{A}\t3\n{B}\t1\n{row}\n")
    with pytest.raises(SpotwiseError, match=f"line 4: .*{problem}"):
        read_tag_counts(path)


def test_a_table_of_several_libraries(tmp_path):
    (path := tmp_path / "all.csv").write_text(
        f"tag,gene,a,b,total\n{A},x,1.2E+03,,1200\n{B},y,3e0,4,7"
    )
    assert read_tag_counts(path).rows() == [(A, 1200, 0), (B, 3, 4)]


def test_reads_are_the_same_in_every_container(tmp_path):
    (tmp_path / "a.fastq.gz").write_bytes(gzip.compress(b"@r 1\nACGT\n+\n+5?I\n"))
    (folder := tmp_path / "plate").mkdir()
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, text in {"r.seq": ">r 1\r\nac\r\ngt", "r.qual": ">r\n10 20\n30 40\n"}.items():
            (folder / name).write_text(text)
            archive.writestr(f"plate/{name}", text)
    for path in (tmp_path / "a.fastq.gz", tmp_path / "a.zip", folder, folder / "r.seq"):
        assert read_sequences(path).rows() == [("r 1", "ACGT", "+5?I")]
    (folder / "r.qual").write_text(">r\n10 20\n")
    with pytest.raises(SpotwiseError, match="4 bases and 2 scores"):
        read_sequences(folder)


@pytest.mark.parametrize(
    "title",
    [
        "ENST1.2 cdna gene:ENSG1.1 gene_biotype:protein_coding gene_symbol:ACTB description:x",
        "NM_001101.5 Homo sapiens actin (\u03b2) beta (ACTB), transcript variant 1, mRNA",
        "ENST1.2|ENSG1.1|-|-|ACTB-201|ACTB|1812|protein_coding|",
        "lcl|NC_1_cds_2 [gene=ACTB] [protein=actin]",
        "ACTB actin",
    ],
)
def test_a_transcripts_gene_comes_from_its_title(tmp_path, title):
    (path := tmp_path / "mrna.fa").write_text(f">{title}\nacgu\n", encoding="utf-8")
    assert read_transcripts(path).row(0)[1:] == ("ACTB", "ACGT")


def test_the_command_goes_from_reads_and_counts_to_a_matrix_and_a_section(tmp_path):
    rng = np.random.default_rng(0)
    transcripts = simulate_transcripts(rng, 80)
    (tmp_path / "mrna.fa").write_text(fasta(transcripts))
    raised = transcripts["gene"].is_in([f"G{n:05}" for n in range(1, 9)]).to_numpy()
    files = []
    for name, fold in {"wt1": 1, "wt2": 1, "ko1": 8, "ko2": 8}.items():
        level = np.where(raised, fold, 1.0)
        reads, _ = simulate_reads(rng, transcripts["sequence"].to_list(), level, 2000)
        files.append(tmp_path / f"{name}.fq")
        files[-1].write_text("".join(f"@r\n{a}\n+\n{b}\n" for a, b in reads.rows()))
    groups = [f"--groups={path.name[:2]}" for path in files]
    out, mrna = tmp_path / "out", f"--transcripts={tmp_path / 'mrna.fa'}"
    main(["sage", *map(str, files), *groups, mrna, f"--output={out}"])
    called = tsv(out / "differential.tsv").filter(pl.col("q_value") < 0.01)
    planted = set(transcripts.filter(raised)["gene"])
    assert len(planted & set(called["gene"])) >= 5
    assert called["log2_fold_change"].min() > 1
    expression = tsv(out / "expression.tsv")
    assert expression.columns == ["gene", "wt1", "wt2", "ko1", "ko2"]
    assert set(expression["gene"]) <= set(transcripts["gene"])
    assert "differ from wt" in section(out).summary

    # Its own table of tags is a table of four libraries, and gives the same again.
    main(["sage", str(out / "tags.tsv"), *groups, mrna, f"--output={tmp_path / 'again'}"])
    assert tsv(tmp_path / "again" / "expression.tsv").equals(expression)
    with pytest.raises(SystemExit, match="also an input"):
        main(["sage", str(out / "tags.tsv"), f"--output={out}"])


def test_the_config_groups_libraries_by_name():
    sage = {"libraries": ["a1.fq", "b1.fq", "a2.fq"], "groups": {"a": "a*", "b": "b1"}}
    config = Config(assay="sage", sage=sage, reference="b")
    assert library_groups(config.sage, library_names(config.sage, config)) == ["a", "b", "a"]
    with pytest.raises(SpotwiseError, match="none of: a, b"):
        library_names(config.sage, Config(assay="sage", sage=sage, reference="c"))


@pytest.mark.real_data
def test_counts_of_a_mouse_library_agree_with_sagenhaft(data):
    found = agreement(data / "assays" / "sage-mouse")
    assert found["exactly equal"] >= 0.99 * (found["in the reference"] + found["only here"])
    assert found["unexplained"] == 0


@pytest.mark.real_data
def test_colon_tumours_differ_from_normal_colon(data, tmp_path):
    files = sorted((data / "assays" / "sage-zhang1997").glob("*.txt"))
    groups = [f"--groups={path.name[:2]}" for path in files]
    main(["sage", *map(str, files), *groups, f"--output={tmp_path}"])
    libraries = tsv(tmp_path / "libraries.tsv")
    given = [tsv(path)["Count"].sum() for path in files]
    assert (libraries["tags"] + libraries["linker"]).to_list() == given
    assert "AGCTGTTCCC" in tsv(tmp_path / "differential.tsv")["gene"][:10]


def test_scaled_counts_are_refused(tmp_path):
    rng = np.random.default_rng(0)
    rows = (f"{random_dna(rng, 10)}\t{round(21.7 * n)}\n" for n in rng.geometric(0.3, 300))
    (tmp_path / "a.tsv").write_text("".join(rows))
    with pytest.raises(SpotwiseError, match="give raw counts"):
        read_tag_counts(tmp_path / "a.tsv")


def test_a_zip_past_the_limit_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr("a.fa", b">r\n" + b"A" * 33 * 2**20)
    with pytest.raises(SpotwiseError, match="100 times its size"):
        read_sequences(tmp_path / "a.zip")
