from collections import Counter, defaultdict
from functools import cache
from math import comb

import numpy as np
import polars as pl
import pytest
from scipy.stats import false_discovery_control, hypergeom

from spotwise.cli import main
from spotwise.errors import SpotwiseError
from spotwise.formats.go.annotations import read_annotations
from spotwise.formats.go.obo import read_obo
from spotwise.formats.results.clusters import read_clusters_or_changes
from spotwise.ontology.enrichment import enrich_clusters
from spotwise.settings.ontology import EnrichSettings
from spotwise.settings.tables import MatrixSettings
from spotwise.steps.matrix import read_log2

COLUMNS = (
    "cluster term name namespace breadth count cluster_size term_size background_size "
    "fold p_value q_value genes representative"
)
TERMS = {
    "root": "",
    "whole": "is_a: GO:0000001",
    "part": "is_a: GO:0000001\nrelationship: part_of GO:0000002\nalt_id: GO:0000099",
    "regulator": "is_a: GO:0000001\nrelationship: regulates GO:0000002",
    "old": "is_obsolete: true\nreplaced_by: GO:0000099",
    "older": "is_obsolete: true\nreplaced_by: GO:0000005",
    "gone": "is_obsolete: true\nconsider: GO:0000002",
    "activity": "relationship: part_of GO:0000002",
}


@pytest.fixture
def enrich(tmp_path):
    """Run the command on `{gene: cluster}` and rows of `(symbol, term number[, NOT or ND])`."""
    obo, gaf, table, output = (tmp_path / name for name in ("go.obo", "a.gaf", "c.tsv", "o.tsv"))
    obo.write_text(
        "".join(
            f"[Term]\nid: GO:{number:07}\nname: {name}\n"
            f"namespace: {'function' if name == 'activity' else 'process'}\n{links}\n"
            for number, (name, links) in enumerate(TERMS.items(), 1)
        )
    )

    def run(clusters, rows, *flags, output=output, titles="cluster"):
        gaf.write_text(
            "".join(
                f"DB\tid_{gene}\t{gene}\t{'NOT' * ('NOT' in rest)}\tGO:{term:07}\tref\t"
                f"{'ND' if 'ND' in rest else 'IDA'}\t\tP\t\torf_{gene}\n"
                for gene, term, *rest in rows
            )
        )
        table.write_text(f"gene\t{titles}\n" + "".join(f"{g}\t{c}\n" for g, c in clusters.items()))
        arguments = [table, "--ontology", obo, "--annotations", gaf, "-o", output, *flags]
        main(["enrich", *map(str, arguments)])
        return pl.read_csv(output, separator="\t")

    return run


def test_which_genes_a_term_gets(enrich):
    rows = [("a", 3), ("b", 99), ("c", 5), ("d", 6), ("e", 7), ("f", 4), ("g", 8)]
    rows += [("h", 3, "NOT"), ("i", 1, "ND"), ("j", 1234)]
    terms = enrich(dict.fromkeys("abcdefghij", 1) | {"k": 0}, [*rows, ("k", 1)])
    assert dict(terms.select("name", "genes").rows()) == {
        "root": "a,b,c,d,f",
        "whole": "a,b,c,d",
        "part": "a,b,c,d",
        "regulator": "f",
        "activity": "g",
    }


def test_the_background_is_every_annotated_measured_gene_once(enrich):
    unmeasured = [(f"u{n}", 2) for n in range(10)]
    rows = [("a", 2), ("a", 2), ("b", 2), ("c", 4), ("d", 4), *unmeasured]
    terms = enrich({"a": 1, "ORF_A": 1, "b": 1, "c": 0, "d": 0, "unknown": 0}, rows)
    assert terms.columns == COLUMNS.split()
    # One pair in six is a and b. Three terms are tested: `regulator` too, which has no hit.
    assert terms.row(0) == (
        *(1, "GO:0000002", "whole", "process", "mid-level"),
        *(2, 2, 2, 4, 2, pytest.approx(1 / 6), pytest.approx(0.5), "a,b", "GO:0000002"),
    )
    assert terms["name"].to_list() == ["whole", "root"]


@pytest.mark.parametrize(
    "flags", ["", "--test elim", "--test parent-child", "--correction permutation"]
)
def test_genes_with_no_term_in_a_namespace_do_not_count_in_it(enrich, flags):
    flags = [*flags.split(), *["--permutations", "100"] * ("permutation" in flags)]
    clusters = {f"g{n}": int(n < 12) for n in range(30)}
    plain = enrich(clusters, PLANTED, *flags)
    others = {f"o{n}": int(n < 2) for n in range(40)}
    rows = [*PLANTED, *((gene, 8) for gene in list(others)[::2])]
    terms = enrich(clusters | others, rows, *flags)
    assert terms.filter(namespace="process").drop("q_value").equals(plain.drop("q_value"))
    sizes = terms.filter(pl.col("name").is_in(["root", "activity"])).sort("name")
    sizes = sizes.select("cluster_size", "background_size", "p_value")
    assert sizes.rows() == [(1, 20, 1), (12, 30, 1)]


@pytest.mark.parametrize(
    ("genes", "titles"),
    [
        ({"a": 1, "b": 1}, "cluster"),
        ({"a": 1, "b": 1, "orf_b": 0, "unknown": 0}, "cluster"),
        ({"a": "1\t0.01", "b": "-1\t0.01"}, "log2_fold_change\tq_value"),
    ],
)
def test_a_list_that_is_its_own_background_is_refused(enrich, genes, titles):
    with pytest.raises(SystemExit, match="own background"):
        enrich(genes, [("a", 2), ("b", 4)], titles=titles)


@pytest.mark.parametrize(
    ("sets", "flags", "message"),
    [
        (2, "--test elim", "have none; use `classic`"),
        (2, "--test parent-child", "have none; use `classic`"),
        (2, "--taxon 9606", "remove `taxon`"),
        (2, "--evidence IDA", "no evidence codes"),
        (2, "--seed 3", "`seed` is only for"),
        (2, "--permutations 500", "`permutations` is only for"),
        (1, "", "the only gene set"),
    ],
)
def test_what_would_do_nothing_is_refused(tmp_path, monkeypatch, sets, flags, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.gmt").write_text("".join(["one\t-\ta\tb\n", "two\t-\tb\tc\n"][:sets]))
    (tmp_path / "c.tsv").write_text("gene\tcluster\na\t1\nb\t0\nc\t0\n")
    with pytest.raises(SystemExit, match=message):
        main(["enrich", "c.tsv", "--annotations", "s.gmt", "-o", "o.tsv", *flags.split()])


def test_max_q_value_cuts_the_table(enrich):
    rows = [("a", 2), ("b", 2), ("c", 4), ("d", 4), ("e", 4)]
    terms = enrich({"a": 1, "b": 1, "c": 0, "d": 0, "e": 0}, rows, "--max-q-value", "0.5")
    assert terms["name"].to_list() == ["whole"]


@pytest.mark.parametrize("clusters", [{"a": 0, "b": 0}, {"a": 0, "unknown": 1}])
def test_nothing_to_test_gives_an_empty_table(enrich, clusters):
    terms = enrich(clusters, [("a", 2), ("b", 2)])
    assert terms.is_empty()
    assert terms.columns == COLUMNS.split()


def test_an_ontology_that_lacks_most_terms_is_refused(enrich):
    with pytest.raises(SystemExit, match=r"2 of 3 annotations .* not a slim"):
        enrich({"a": 1}, [("a", 2), ("a", 1234), ("a", 1235)])


def test_an_input_is_not_overwritten(enrich, tmp_path):
    with pytest.raises(SystemExit, match="also an input"):
        enrich({"a": 1}, [("a", 2)], output=tmp_path / "c.tsv")


PLANTED = [(f"g{n}", 3 if n < 6 else 4) for n in range(30)]
CLUSTERS = {f"g{n}": 1 if n < 6 else 2 * (n < 9) for n in range(30)}
CHANCE = 1 / comb(30, 6)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", {"whole": 2 * CHANCE, "part": 2 * CHANCE, "root": 1}),
        ("--correction bonferroni", {"whole": 4 * CHANCE, "part": 4 * CHANCE, "root": 1}),
        ("--correction permutation --permutations 199", {"whole": 0.005, "part": 0.005, "root": 1}),
        ("--test elim", {"part": 4 * CHANCE, "whole": 1, "root": 1}),
        ("--test parent-child", {"whole": 2 * CHANCE, "part": 2 * CHANCE, "root": 1}),
        ("--max-breadth narrow --correction bonferroni", {"whole": 2 * CHANCE, "part": 2 * CHANCE}),
        ("--min-breadth mid-level --test elim", {"root": 1}),
    ],
)
def test_each_test_and_correction_covers_the_terms_tested(enrich, flags, expected):
    terms = enrich(CLUSTERS, PLANTED, *flags.split()).filter(cluster=1)
    assert dict(terms.select("name", "q_value").rows()) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("test", ["classic", "elim", "parent-child"])
def test_a_breadth_that_no_term_has_gives_an_empty_table(enrich, test):
    assert enrich(CLUSTERS, PLANTED, "--min-breadth", "broad", "--test", test).is_empty()


def test_redundant_terms_share_a_representative_which_names_the_cluster(enrich, tmp_path):
    terms = enrich(CLUSTERS, PLANTED, "--names", tmp_path / "names.tsv").filter(cluster=1)
    assert terms["representative"].to_list() == ["GO:0000002", "GO:0000002", "GO:0000001"]
    names = pl.read_csv(tmp_path / "names.tsv", separator="\t")
    assert names[:, :3].rows() == [(1, "whole", "GO:0000002"), (2, None, None)]


def test_a_differential_table_gives_up_and_down_among_the_tested_genes(enrich, tmp_path):
    changes = {f"g{n}": "2\t0.01\tgene" if n < 6 else "1\t0.5\tgene" for n in range(30)}
    changes |= {"g6": "-1\t0.05\tgene", "g7": "3\t\tgene", "g8": "3\t0.001\tcontrol"}
    flags = "--names", tmp_path / "names.tsv"
    terms = enrich(changes, PLANTED, *flags, titles="log2_fold_change\tq_value\tkind")
    sizes = terms.select("cluster", "cluster_size", "background_size").unique(maintain_order=True)
    assert sizes.rows() == [("up", 6, 28), ("down", 1, 28)]
    names = pl.read_csv(flags[1], separator="\t")
    assert names[:, :2].rows() == [("up", "whole"), ("down", None)]


def test_probes_and_evidence_reach_the_test_and_the_summary(enrich, tmp_path):
    probes, summary = tmp_path / "probes.tsv", tmp_path / "summary.tsv"
    probes.write_text("probe\tgene\np1\ta\np2\ta\np3\tb\n")
    run = {"p1": 1, "p2": 1, "p3": 0}, [("a", 2), ("b", 4)], "--probes", probes
    terms = enrich(*run, "--summary", summary)
    assert terms.select("cluster_size", "background_size").row(0) == (1, 2)
    items = dict(pl.read_csv(summary, separator="\t").rows())
    assert items["names"] == "3"
    assert items["ontology"].startswith("go.obo")
    with pytest.raises(SystemExit, match="evidence"):
        enrich(*run, "--exclude-evidence", "IDA")


@pytest.mark.real_data
def test_in_the_diauxic_shift_ribosomes_fall_and_respiration_rises(data, yeast, tmp_path):
    matrix = data / "matrices" / "derisi1997" / "diauxic_raw_ratios.txt.gz"
    main(["cluster", str(matrix), "-o", str(tmp_path)])
    clusters = read_clusters_or_changes(tmp_path / "clusters.tsv")
    last = read_log2(matrix, MatrixSettings())[:, -1]
    terms = enrich_clusters(clusters, *yeast, EnrichSettings(max_q_value=1e-6))
    for name, sign in (("ribosome biogenesis", -1), ("cellular respiration", 1)):
        cluster = terms.filter(name=name).sort("q_value")["cluster"][0]
        assert sign * last.filter(clusters["cluster"] == cluster).mean() > 0.5


@pytest.fixture(scope="module")
def yeast(data):
    folder = data / "go" / "sgd-2012"
    ontology = read_obo(folder / "gene_ontology.1_2.obo.gz")
    return ontology, read_annotations(folder / "gene_association.sgd.gz")


@pytest.mark.real_data
def test_yeast_agrees_with_a_plain_walk_of_the_graph_and_scipy(yeast):
    ontology, annotations = yeast
    parents = {term: a + b for term, a, b in ontology.select("term", "is_a", "part_of").rows()}
    namespace = dict(ontology.select("term", "namespace").rows())

    @cache
    def lineage(term):
        above = [parent for parent in parents[term] if namespace[parent] == namespace[term]]
        return {term}.union(*map(lineage, above))

    terms_of = defaultdict(set)
    for row in annotations.iter_rows(named=True):
        if not row["negated"] and row["evidence"] != "ND":
            terms_of[row["id"]] |= lineage(row["term"])
    genes = annotations["id"].unique().sort().to_list()[::2]
    chosen = {gene for gene in genes if "GO:0042254" in terms_of[gene]} | set(genes[:50])
    sizes = Counter(term for gene in genes for term in terms_of[gene])
    counts = Counter(term for gene in chosen for term in terms_of[gene])
    k, n = [counts[term] for term in sizes], list(sizes.values())
    roots = {namespace[term]: term for term in sizes if not parents[term]}
    total, drawn = ([of[roots[namespace[term]]] for term in sizes] for of in (sizes, counts))
    p_values = hypergeom.sf(np.array(k) - 1, total, n, drawn)
    expected = pl.DataFrame(
        {"term": list(sizes), "count": k, "term_size": n, "p_value": p_values}
        | {"q_value": false_discovery_control(p_values)}
    ).filter(pl.col("count") > 0)

    clusters = pl.DataFrame({"gene": genes, "cluster": [int(gene in chosen) for gene in genes]})
    found = enrich_clusters(clusters, *yeast, EnrichSettings())
    assert found["name"][0] == "ribosome biogenesis"
    found, expected = found.select(expected.columns).sort("term"), expected.sort("term")
    assert found[:, :3].equals(expected[:, :3])
    np.testing.assert_allclose(found[:, 3:], expected[:, 3:], rtol=1e-8)


@pytest.mark.real_data
def test_random_clusters_are_rarely_enriched(yeast):
    genes = yeast[1]["id"].unique().sort()
    labels = np.random.default_rng(0).integers(1, 101, len(genes))
    clusters = pl.DataFrame({"gene": genes, "cluster": labels})
    found = enrich_clusters(clusters, *yeast, EnrichSettings(max_q_value=0.05))
    assert found["cluster"].n_unique() <= 5


@pytest.mark.real_data
def test_shuffled_symbols_give_no_term(data, tmp_path):
    folder, output = data.parent / "faults" / "go-background", tmp_path / "terms.tsv"
    if not folder.is_dir():
        pytest.skip(f"the public data is not at {folder}")
    files = {
        "annotations": folder / "bp.gmt.gz",
        "probes": folder / "probes_shuffled.tsv",
        "ontology": data / "go/yeast-2019/GeneOntology_2019.01.29.obo.gz",
        "output": output,
    }
    main(["enrich", str(folder / "clusters.tsv"), *(f"--{k}={v}" for k, v in files.items())])
    assert pl.read_csv(output, separator="\t")["q_value"].min() > 0.05


@pytest.mark.real_data
def test_genes_of_another_organism_are_refused(yeast):
    genes = ["TP53", "BRCA1", "EGFR", "MYC", "ALB", "INS", "RAD51"]
    with pytest.raises(SpotwiseError, match="too few to trust"):
        enrich_clusters(pl.DataFrame({"gene": genes, "cluster": 1}), *yeast, EnrichSettings())
