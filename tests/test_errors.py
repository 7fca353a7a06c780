from pathlib import Path

import pytest

from spotwise.errors import SpotwiseError, reporting_unused
from spotwise.formats.matrices.matrix import read_matrix


def test_an_unused_setting_is_an_error_except_while_it_is_reported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path, said = Path("m.tsv"), []
    path.write_text("gene\ta\tb\nx\t1.5\t-2\n")
    with reporting_unused(said.append):
        assert read_matrix(path, platform="GPL1").equals(read_matrix(path))
    assert said == [
        "A setting had no effect: `platform` is for GEO files, and this is not one; remove it."
    ]
    with pytest.raises(SpotwiseError, match=r"^m\.tsv: `platform` is for GEO files"):
        read_matrix(path, platform="GPL1")
