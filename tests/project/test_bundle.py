import pytest

from spotwise.errors import SpotwiseError
from spotwise.project.demo import copy_sample_project


@pytest.mark.parametrize("name", ["config/config.yaml", "layout.gal", "results/report.html"])
def test_nothing_is_copied_where_a_users_file_is_in_the_way(tmp_path, name):
    mine = tmp_path / name
    mine.parent.mkdir(exist_ok=True)
    mine.write_text("mine")
    with pytest.raises(SpotwiseError, match="nothing was copied"):
        copy_sample_project(tmp_path)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [mine]
    assert mine.read_text() == "mine"


def test_a_second_copy_adds_only_what_is_missing(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    copy_sample_project(tmp_path)
    (tmp_path / "results").mkdir()
    (tmp_path / "layout.gal").unlink()
    before = (tmp_path / "scans/t000.tif").stat().st_mtime_ns
    copy_sample_project(tmp_path)
    assert (tmp_path / "layout.gal").is_file()
    assert (tmp_path / "scans/t000.tif").stat().st_mtime_ns == before
    assert (tmp_path / "notes.txt").read_text() == "mine"
