"""The files that spotwise keeps beside Snakemake's own, in a project's .snakemake folder."""

import hashlib
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from spotwise.formats.sheets.samples import without_wildcards
from spotwise.formats.text.output import atomic
from spotwise.workflow.code import PACKAGE, source_checksum

STATE = Path(".snakemake/spotwise")


def history() -> Path:
    """An input of every first stage, which is as old as Snakemake's notes on past jobs.

    In a project that was copied without them, a changed setting would otherwise rerun nothing.
    """
    path = STATE / "since"
    if not path.exists():
        STATE.mkdir(parents=True, exist_ok=True)
        path.touch()
    return path


def code_checksum(command: str) -> str:
    """`source_checksum`, kept until any file of the package changes: parsing them all would add
    half a second to every run, and to every job on a cluster."""
    path = STATE / "code" / _package_stamp() / command
    if path.exists():
        return path.read_text()
    with suppress(OSError), atomic(path) as scratch:  # A full disk is for the jobs to report.
        scratch.write_text(source_checksum(command))
    return source_checksum(command)


@cache
def _package_stamp() -> str:
    digest = hashlib.sha256()
    for folder, folders, names in os.walk(PACKAGE):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for path in (Path(folder, name) for name in sorted(names)):
            status = path.stat()
            digest.update(repr((path, status.st_ctime_ns, status.st_size)).encode())
    return digest.hexdigest()[:16]


def only_spotwise() -> Path:
    """A folder from which conda's Python imports this copy of spotwise, and no other library."""
    folder = STATE / PACKAGE.relative_to(PACKAGE.anchor).parent
    return _link(folder / PACKAGE.name, PACKAGE).parent


def plain_path(path: Path) -> Path:
    """The path, or if Snakemake would see a wildcard in it, a link to it."""
    if without_wildcards(str(path)) == str(path):
        return path
    real = path.resolve()
    folder = STATE / hashlib.sha256(bytes(real)).hexdigest()[:12]
    return _link(folder / without_wildcards(path.name), real)


def _link(link: Path, target: Path) -> Path:
    link.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(target)
    return link
