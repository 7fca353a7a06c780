"""The files that spotwise keeps beside Snakemake's own, in a project's .snakemake folder."""

import hashlib
from contextlib import suppress
from pathlib import Path

from spotwise.formats.sheets.samples import without_wildcards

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


def plain_path(path: Path) -> Path:
    """The path, or if Snakemake would see a wildcard in it, a link to it."""
    if without_wildcards(str(path)) == str(path):
        return path
    return linked(path.resolve(), without_wildcards(path.name))


def linked(target: Path, name: str) -> Path:
    """A symbolic link of this name to `target`, alone in a folder."""
    link = STATE / hashlib.sha256(bytes(target)).hexdigest()[:12] / name
    link.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(target)
    return link
