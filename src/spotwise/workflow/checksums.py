"""Checksums of files. By dates alone, a file replaced with an older one looks unchanged."""

import hashlib
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from spotwise.formats.text.content import sha256
from spotwise.formats.text.output import atomic
from spotwise.project.state import STATE

PACKAGE = Path(__file__).parents[1]
_TICK_SECONDS = 2
"""The coarsest clock of a file system. A second change within one tick leaves the same dates."""


def checksums(paths: Iterable[Path | None]) -> list[str]:
    """Of each file in order, and short enough to read among a rule's params."""
    return [cached_sha256(path)[:16] for path in paths if path]


def package_checksum() -> str:
    """Changes with spotwise's code and templates, but not with where it is installed."""
    digest = hashlib.sha256()
    for folder, folders, names in os.walk(PACKAGE):
        folders[:] = sorted(set(folders) - {"__pycache__", "bundle"})
        for name in sorted(names):
            if not name.startswith("."):
                digest.update(Path(folder, name).read_bytes())
    return digest.hexdigest()[:16]


def cached_sha256(path: Path, *, linked: bool = False) -> str:
    """The SHA-256 of a whole file, which is read again only when it may have changed.

    Parameters
    ----------
    path
        The file.
    linked
        Disregard its ctime, which each new hard link moves. Otherwise the ctime gives away even a
        change whose size and mtime were restored.
    """
    status = path.stat()
    changed = status.st_mtime_ns if linked else status.st_ctime_ns
    stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {changed} "
    # A file for each entry, so that jobs on many computers need no lock.
    entry = STATE / "checksums" / hashlib.sha256(bytes(path) + bytes(linked)).hexdigest()[:32]
    with suppress(OSError):
        if (known := entry.read_text()).startswith(stamp):
            return known.removeprefix(stamp)
    settled = abs(time.time() - changed / 1e9) > _TICK_SECONDS
    checksum = sha256(path)
    if settled:
        with suppress(OSError), atomic(entry) as scratch:  # A full disk is for the jobs to report.
            scratch.write_text(stamp + checksum)
    return checksum
