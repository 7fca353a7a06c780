import pytest

from spotwise.errors import SpotwiseError
from spotwise.formats.go.versions import file_version
from spotwise.ontology.annotate import annotate
from spotwise.steps.go_files import read_go

OBO = """data-version: releases/2019-01-27
[Term]
id: GO:0000001
alt_id: GO:0000002
[Term]
id: GO:0000003
is_obsolete: true
replaced_by: GO:0000001
[Term]
id: GO:0000004
is_obsolete: true
consider: GO:0000001
"""
TABLE = """gene,go_id,evidence,qualifier
main,GO:0000001,IDA,never_heard_of
alt,GO:0000002,IEA,
replaced,GO:0000003,HMP,
obsolete,GO:0000004,TAS,
unknown,GO:0000005,TAS,
negated,GO:0000001,IDA,NOT|enables
no_data,GO:0000001,ND,
"""


@pytest.fixture
def files(tmp_path):
    (obo := tmp_path / "go.obo").write_text(OBO)
    (table := tmp_path / "terms.csv").write_text(TABLE)
    return obo, table


def test_every_loss_is_counted(files):
    terms, rows = read_go(*files, None)
    known = annotate(rows, terms)
    assert set(known.genes["id"]) == {"main", "alt", "replaced"}
    counts = ["7", "2", "0", "1 (GO:0000004)", "1 (GO:0000005)", "2 (GO:0000002, GO:0000003)", "3"]
    assert list(known.summary.values()) == counts
    assert file_version(files[0]).startswith("go.obo; data-version releases/2019-01-27; sha256 ")


def test_evidence_filters(files):
    terms, rows = read_go(*files, None)
    assert set(annotate(rows, terms, "experimental").genes["id"]) == {"main", "replaced"}
    assert set(annotate(rows, terms, None, "ida, tas").genes["id"]) == {"alt", "replaced"}
    with pytest.raises(SpotwiseError, match="`IAE` is not an evidence code"):
        annotate(rows, terms, None, "IAE")
    with pytest.raises(SpotwiseError, match="leaves no annotation"):
        annotate(rows, terms, "IGI")


def test_only_gene_sets_need_no_ontology(files, tmp_path):
    (sets := tmp_path / "sets.gmt").write_text("one\t\ta\tb\ntwo\t\tb\n")
    for obo in (None, files[0]):
        terms, rows = read_go(obo, sets, None)
        assert annotate(rows, terms).member.sum(axis=0)[-2:].tolist() == [2, 1]
    with pytest.raises(SpotwiseError, match="--ontology"):
        read_go(None, files[1], None)
