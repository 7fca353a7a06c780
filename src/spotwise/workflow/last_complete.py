"""The last complete results, kept as hard links until a run has replaced them all."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from spotwise.formats.text.content import sha256
from spotwise.workflow.written import (
    PROVENANCE,
    RESULTS,
    keep_aside,
    list_of,
    listed_jobs,
    read_list,
    unchanged,
)

LAST_COMPLETE = RESULTS / "last-complete"


def kept(path: Path) -> Path:
    """Where a result is kept."""
    return LAST_COMPLETE / path.relative_to(RESULTS)


def keep_results(last: Path) -> None:
    """Keep every result. The one named `last` is kept last, so it shows that the rest are there."""
    drop_kept()
    lists = [list_of(job) for job in listed_jobs()]
    files = {path for one in lists for path, sha in read_list(one).items() if unchanged(path, sha)}
    for path in [*lists, *sorted(files, key=last.__eq__)]:
        kept(path).parent.mkdir(parents=True, exist_ok=True)
        if kept(path).exists():
            keep_aside(kept(path))
        try:
            os.link(path, kept(path))
        except OSError:  # FAT and some network drives have no hard links.
            shutil.copy2(path, kept(path))


def drop_kept() -> None:
    """Delete the kept results, but nothing that was edited or added among them."""
    for one in list(kept(PROVENANCE).rglob("*.written")):
        files = read_list(one)
        for path, checksum in files.items():
            with suppress(FileNotFoundError):
                linked = path.exists() and path.samefile(kept(path))
                if linked or sha256(kept(path)) == checksum:
                    kept(path).unlink()
        one.unlink()
        remove_empty_folders([one, *map(kept, files)])


def remove_empty_folders(files: Iterable[Path]) -> None:
    """Of those under results/ that held these files."""
    folders = {folder for path in files for folder in path.parents[:-2]}
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()
