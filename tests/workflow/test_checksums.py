import hashlib
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from spotwise.workflow import checksums
from spotwise.workflow.plan import make_plan
from spotwise.workflow.reporting import Reporting

SLIDE = SimpleNamespace(slide="a")


@pytest.fixture
def settled(monkeypatch):
    """Every file counts as old enough for its checksum to be kept."""
    monkeypatch.setattr(checksums, "_TICK_SECONDS", -1)


def change_in_secret(path, place):
    """Change one byte, and keep the inode, the size and the mtime."""
    before = path.stat()
    with path.open("r+b") as file:
        file.seek(place)
        file.write(b"x")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    while path.stat().st_ctime_ns == before.st_ctime_ns:  # Within one tick of the clock.
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("place", [0, 100_000, 999_999])
def test_any_byte_of_a_scan_reruns_its_slide(project, settled, place):
    project()
    Path("a.tif").write_bytes(bytes(1_000_000))
    plan = make_plan([], {})
    before = plan.grid_sources(SLIDE)
    change_in_secret(Path("a.tif"), place)
    assert plan.grid_sources(SLIDE) != before


def test_the_report_notices_any_change_to_the_sheet(project, settled):
    project()
    reporting = Reporting(make_plan([], {}))
    before = reporting.report_sources(SLIDE)
    change_in_secret(Path("config/samples.tsv"), 30)
    assert reporting.report_sources(SLIDE) != before


def test_an_unchanged_file_is_read_once(project, settled, monkeypatch):
    checksums.cached_sha256(Path("a.tif"))
    monkeypatch.delattr(checksums, "sha256")
    assert checksums.cached_sha256(Path("a.tif")) == hashlib.sha256().hexdigest()


def test_a_file_that_has_just_changed_is_read_again(project, monkeypatch):
    Path("a.tif").write_text("new")
    checksums.cached_sha256(Path("a.tif"))
    monkeypatch.setattr(checksums, "sha256", lambda path: "read again")
    assert checksums.cached_sha256(Path("a.tif")) == "read again"
