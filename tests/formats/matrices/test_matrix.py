import pytest

from spotwise.errors import InputError
from spotwise.formats.matrices.matrix import read_matrix
from spotwise.formats.results.clusters import read_clusters_or_changes


def saved(tmp_path, text):
    path = tmp_path / "table.txt"
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    "text",
    [
        "gene\ta\tb\n001\t1.5\t\n002\t-2\t3\n",
        "a,b,Gene\n1.5,,001\n-2.0,3,002\n",
        "ORF;a;b\n001;1,5;NA\n\n002;-2;3\n",
        "a\tb\n001\t1.5\t?\n002\t-2\t3\n",
        "ORF\tSymbol\ta\tb\n1\t001\tACT1\t1.5\tNA\n2\t002\t\t-2\t3\n",
        "gene,a,b\n001,1.5,\n002,\u22122,3\n\nTotal,-0.5,3\nMean:,-0.25,3\n",
        "n,gene,a,b\n1,001,1.5,\n2,002,-2,3\nTOTAL,,-0.5,3\n",
        "a,b,Gene\n1.5,,001\n-2.0,3,002\n-0.5,3,Total\n",
        "YORF,NAME,GWEIGHT,a,b\nEWEIGHT,,,1,1\n001,7,1,1.5,\n002,8,1,-2,3\n",
    ],
)
def test_layouts_give_the_same_matrix(tmp_path, text):
    matrix = read_matrix(saved(tmp_path, text))
    assert matrix.columns == ["gene", "a", "b"]
    assert matrix.rows() == [("001", 1.5, None), ("002", -2, 3)]


def test_repeated_titles_and_ids_are_kept(tmp_path):
    matrix = read_matrix(saved(tmp_path, "gene\ta\ta\nx\t1\t2\nx\t3\t4\n"))
    assert matrix.rows() == [("x", 1, 2), ("x", 3, 4)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene\ta\tb\nx\t1\t2\ny\t1\t2\nz\tl.5\t2\n", "line 4: `l.5` in column `a`"),
        ("x\t0.5\t-1.2\ny\t1\t2\n", "looks like a gene"),
        ("a\tb\n0.5\t1.5\n0.7\t1.1\n", "holds values"),
        ("gene\ta\nx\t1\n\t2\n", "line 3.*names no gene"),
        ("gene\tnote\nx\tkinase\n", "no column of numbers"),
        ("gene\ta\n", "no genes"),
    ],
)
def test_bad_matrices_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_matrix(saved(tmp_path, text))


def test_clusters(tmp_path):
    assert read_clusters_or_changes(saved(tmp_path, "Cluster,Gene\n2,001\n0,x\n")).rows() == [
        ("001", 2),
        ("x", 0),
    ]
    with pytest.raises(InputError, match=r"line 2.*negative"):
        read_clusters_or_changes(saved(tmp_path, "gene,cluster\nx,-1\n"))


@pytest.mark.parametrize("last", ["Total,3", "Total,", "```"])
def test_only_a_closing_row_is_taken_for_a_total(tmp_path, last):
    clusters = read_clusters_or_changes(saved(tmp_path, f"gene,cluster\nsum,1\nMAX,2\n{last}\n"))
    assert clusters.rows() == [("sum", 1), ("MAX", 2)]
