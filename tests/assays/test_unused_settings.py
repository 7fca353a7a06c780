import polars as pl
import pytest

from spotwise.assays.protein.lysates import reduce_series
from spotwise.assays.protein.settings import ProteinSettings
from spotwise.cli import main
from spotwise.errors import SpotwiseError


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("sage counts.tsv --min-quality 20", "`min_quality` is for reads"),
        ("sage counts.tsv --repeated-ditags keep", "`repeated_ditags` is for reads"),
        ("sage reads.fasta --min-quality 20", "has no qualities"),
        ("protein counts.tsv --dilutions 1,2 --min-fold 3", "`min_fold` is for hits"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(tmp_path, monkeypatch, command, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "counts.tsv").write_text("tag\tcount\nACGTACGTAC\t5\n")
    (tmp_path / "reads.fasta").write_text(">one\nCATGACGTACGTACGGGTTTAAACCATG\n")
    with pytest.raises(SystemExit, match=message):
        main([*command.split(), "-o", "out"])


def test_a_series_has_no_use_for_negative_controls():
    with pytest.raises(SpotwiseError, match="`negative` is for hits"):
        reduce_series({}, pl.DataFrame(), ProteinSettings(negative="GST*"))
