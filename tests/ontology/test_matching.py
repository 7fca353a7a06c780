import polars as pl
import pytest

from spotwise.errors import SpotwiseError
from spotwise.formats.go.probes import read_probes
from spotwise.ontology.matching import gene_ids, match_genes, match_summary

ANNOTATIONS = pl.DataFrame(
    [
        ("DB", "S1", "ACT1", "YFL039C|shared|CDC28"),
        ("DB", "S2", "CDC28", "YBR160W|shared"),
        ("DB", "S3", "dl", None),
        ("DB", "S4", "Dl", None),
        ("DB", "S5", "S1", "PAP1"),
        ("DB", "S6", "PAP1", None),
        ("DB", "S7", "PAP1", None),
    ],
    schema=["database", "id", "symbol", "synonyms"],
    orient="row",
)


def test_id_then_symbol_then_unambiguous_synonym(caplog):
    expected = {
        "S1": "S1",
        "db:s2": "S2",
        "act1": "S1",
        "cdc28": "S2",
        "yfl039c": "S1",
        "dl": "S3",
        "Dl": "S4",
        "DL": None,
        "shared": None,
        "PAP1": None,
        "unheard": None,
    }
    matches = match_genes(pl.Series(list(expected)), ANNOTATIONS, 0.3)
    assert dict(matches.select("name", "id").rows()) == expected
    assert "3 of 11 names fit more than one gene" in caplog.text
    assert "unheard" in caplog.text


def test_a_poor_match_shows_both_kinds_of_id():
    names = pl.Series(["ACT1", *(f"100{n}_at" for n in range(9))])
    with pytest.raises(SpotwiseError, match=r"1 of 10 .*1000_at.*S1.*ACT1.*YFL039C"):
        match_genes(names, ANNOTATIONS, 0.3)


@pytest.mark.parametrize(("unknown", "level"), [(1, "INFO"), (3, "WARNING")])
def test_only_a_large_loss_is_a_warning(caplog, unknown, level):
    caplog.set_level("INFO")
    names = [*(f"S{n}" for n in range(1, 8)), *(f"new{n}" for n in range(unknown))]
    match_genes(pl.Series(names), ANNOTATIONS, 0.3)
    assert [one.levelname for one in caplog.records if "new0" in one.message] == [level]


def test_probes_of_one_gene_count_once_even_if_it_has_no_terms(tmp_path):
    (path := tmp_path / "probes.csv").write_text(
        "ID,Gene Symbol\np1,ACT1\np2,LOC1 /// yfl039c\np3,ACT1 /// CDC28\np4,---\np5,NEW\np6,new\n"
    )
    names = pl.Series(["P1", "p2", "p3", "p4", "p5", "p6", "CDC28"])
    matches = match_genes(names, ANNOTATIONS, 0.3, read_probes(path))
    assert dict(matches.drop_nulls("id").select("name", "id").rows()) == {
        "P1": "S1",
        "p2": "S1",
        "CDC28": "S2",
    }
    assert matches["identity"].n_unique() == 5
    summary = match_summary(matches)
    assert summary["names that are probes of more than one gene"] == "1 (p3)"
    assert summary["names that have no gene in the probe table"] == "1 (p4)"
    assert summary["names that repeat a gene"] == "2 (p2, p6)"
    with pytest.raises(SpotwiseError, match=r"none of your names.*ACT1.*p1"):
        match_genes(pl.Series(["ACT1"]), ANNOTATIONS, 0.3, read_probes(path))


def test_the_accessions_of_a_symbol_are_one_gene():
    rows = [
        ("UniProtKB", "P04075", "ALDOA", "ALDA"),
        ("UniProtKB", "H3BQN4", "ALDOA", "ALDA"),
        (None, "Q9H334", "FOXP1", None),
        (None, "A0A3B3IT66", "FOXP1", None),
        ("UniProtKB", "P60010", "ACT1", None),
    ]
    annotations = ANNOTATIONS.vstack(pl.DataFrame(rows, ANNOTATIONS.schema, orient="row"))
    expected = dict.fromkeys(["ALDOA", "ALDA", "P04075", "UniProtKB:P04075"], "H3BQN4")
    expected |= {"FOXP1": "A0A3B3IT66", "ACT1": "S1", "P60010": "S1", "PAP1": None}
    matches = match_genes(pl.Series(list(expected)), annotations, 0.3)
    assert dict(matches.select("name", "id").rows()) == expected
    ids = annotations.select(gene_ids(annotations))["id"].to_list()
    assert ids[-5:] == ["H3BQN4", "H3BQN4", "A0A3B3IT66", "A0A3B3IT66", "S1"]


@pytest.mark.parametrize(("array", "collection"), [(20_000, 4000), (2000, 4000), (4000, 200)])
def test_a_small_collection_is_refused_only_for_other_genes(array, collection, caplog):
    def spread(count, step):
        return [f"G{n * step % 20_011}" for n in range(count)]

    sets = pl.DataFrame({"id": spread(collection, 7919)}).with_columns(
        **dict.fromkeys(["database", "symbol", "synonyms"], pl.lit(None, pl.String))
    )
    names = spread(array, 1)
    assert 0 < match_genes(pl.Series(names), sets, 0.3)["id"].count() < 0.3 * array
    assert "WARNING" not in caplog.text
    # Another organism shares a few symbols.
    others = [name if n % 6 == 0 else f"Y{n}" for n, name in enumerate(names)]
    with pytest.raises(SpotwiseError, match="too few to trust"):
        match_genes(pl.Series(others), sets, 0.3)


def test_dates_are_pointed_out(caplog):
    dates = ["1-Oct", "02-SEP", "Mar-01", "2006-09-02 00:00:00", "10/1/2012", "01.10.2012"]
    names = pl.Series([*dates, "OCT1", "SEPT2", "2683", "1.2.3", "ACT1"])
    assert match_genes(names, ANNOTATIONS, 0).filter(step="date")["name"].to_list() == dates
    assert "6 of 11 names look like gene symbols that a spreadsheet" in caplog.text
