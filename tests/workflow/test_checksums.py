import hashlib
import os
from pathlib import Path

import pytest

from spotwise.workflow import checksums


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
def test_any_byte_of_a_file_changes_its_checksum(project, settled, place):
    Path("a.tif").write_bytes(bytes(1_000_000))
    before = checksums.checksums([Path("a.tif")])
    change_in_secret(Path("a.tif"), place)
    assert checksums.checksums([Path("a.tif")]) != before


def test_an_unchanged_file_is_read_once(project, settled, monkeypatch):
    checksums.cached_sha256(Path("a.tif"))
    monkeypatch.delattr(checksums, "sha256")
    assert checksums.cached_sha256(Path("a.tif")) == hashlib.sha256().hexdigest()


def test_a_file_that_has_just_changed_is_read_again(project, monkeypatch):
    Path("a.tif").write_text("new")
    checksums.cached_sha256(Path("a.tif"))
    monkeypatch.setattr(checksums, "sha256", lambda path: "read again")
    assert checksums.cached_sha256(Path("a.tif")) == "read again"
