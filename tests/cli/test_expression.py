import numpy as np
import polars as pl
import pytest

from spotwise.cli import main


def test_spot_tables_to_clusters(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    truth = np.zeros((400, 5))
    truth[:30], truth[30:50] = [0, 1, 2, 2, 1], [-2, -2, -1, 0, 1]
    level, flags = rng.uniform(8, 14, 400), []
    for n in range(5):
        m = truth[:, n] + 0.1 * level + rng.normal(0, 0.05, 400)
        pl.DataFrame(
            {"block": 1, "row": 1, "column": range(1, 401), "id": [f"g{g}" for g in range(400)]}
            | {"red": 2 ** (level + m / 2), "green": 2 ** (level - m / 2)}
        ).write_csv("spots.tsv", separator="\t")
        main(["normalize", "spots.tsv", "-o", f"{n}.tsv"])
        flags += ["--cy3=pool", f"--cy5=t{n}"]
    main(["combine", *(f"{n}.tsv" for n in range(5)), *flags, "-o", "expression.tsv"])
    main(["cluster", "expression.tsv", "-o", "out"])
    matrix = pl.read_csv("expression.tsv", separator="\t")
    np.testing.assert_allclose(matrix.drop("gene"), truth, atol=0.25)
    clusters = pl.read_csv("out/clusters.tsv", separator="\t")
    assert clusters["cluster"].to_list() == [1] * 30 + [2] * 20 + [0] * 350

    slides = [*(f"{n}.tsv" for n in range(5)), *flags[:-1], "--cy5=t3", "--by=spot"]
    main(["differential", *slides, "--contrast=t3 - t1", "-o", "whole.tsv"])
    main(["model", *slides, "-o", "model.npz"])
    main(["contrast", "model.npz", "--contrast=t3 - t1", "-o", "halves.tsv"])
    assert (tmp_path / "halves.tsv").read_text() == (tmp_path / "whole.tsv").read_text()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("cluster clusters.tsv -o .", "also an input"),
        ("cluster clusters.tsv --scale log2 -o out", "too few"),
        ("combine clusters.tsv --cy3 a --cy3 b -o out.tsv", "once for each table"),
    ],
)
def test_mistakes_get_a_message_and_no_output(tmp_path, monkeypatch, command, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clusters.tsv").write_text("gene\ta\nx\t1\n")
    with pytest.raises(SystemExit, match=message):
        main(command.split())
    assert [path.name for path in tmp_path.iterdir()] == ["clusters.tsv"]
