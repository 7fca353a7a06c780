from pathlib import Path

import pytest

SHEET = "slide\tfile\tcy3\tcy5\n" + "".join(f"{n}\t{n}.tif\tpool\t{n.upper()}\n" for n in "abc")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Write a project of three slides, whose files are empty, in the working directory."""
    monkeypatch.chdir(tmp_path)
    Path("config").mkdir()
    for name in ("a.tif", "b.tif", "c.tif", "d.tif", "go.obo", "go.gaf", "layout.gal"):
        Path(name).touch()

    def write(config="", sheet=SHEET):
        Path("config/config.yaml").write_text(config, encoding="utf-8")
        Path("config/samples.tsv").write_text(sheet, encoding="utf-8")
        return tmp_path

    return write
