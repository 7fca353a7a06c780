"""Which files under results/ spotwise wrote. No other file there is deleted or overwritten.

A job is named like its record: `grid/a` for results/provenance/grid/a.json. Beside the record it
lists its files with their checksums. The list is no output of the rule, so it outlives Snakemake's
removal of those, and a file enters it before it appears, so a kill leaves none unlisted.
"""

import logging
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from spotwise.formats.text.content import sha256
from spotwise.formats.text.output import atomic, watching
from spotwise.workflow.checksums import cached_sha256

log = logging.getLogger(__name__)

RESULTS = Path("results")
PROVENANCE = RESULTS / "provenance"
_LINE = re.compile(r"^([0-9a-f]{64})  (.+)$", re.MULTILINE)


def job_of(record: Path) -> str:
    return record.relative_to(PROVENANCE).with_suffix("").as_posix()


def record_of(job: str) -> Path:
    return PROVENANCE / f"{job}.json"


def list_of(job: str) -> Path:
    return PROVENANCE / f"{job}.written"


def listed_jobs() -> list[str]:
    return sorted(map(job_of, PROVENANCE.rglob("*.written")))


def read_list(path: Path) -> dict[Path, str]:
    """The checksum of each file in a list. A list that is missing names none."""
    try:
        text = path.read_text("utf-8", "replace")
    except FileNotFoundError:
        return {}
    return {Path(name): checksum for checksum, name in _LINE.findall(text)}


def write_list(files: Mapping[Path, str], path: Path) -> None:
    with atomic(path) as scratch:
        scratch.write_text("".join(_line(*pair) for pair in sorted(files.items())), "utf-8")


def _line(path: Path, checksum: str) -> str:
    return f"{checksum}  {path.as_posix()}\n"


def unchanged(path: Path, checksum: str) -> bool:
    """Whether a file is still there as it was written."""
    try:
        return cached_sha256(path, linked=True) == checksum
    except OSError:
        return False


def withdraw(job: str, spared: Collection[Path] = ()) -> None:
    """Delete a job's results, except for those that were edited and those in `spared`."""
    files = read_list(list_of(job))
    # The record goes last, so that whatever a kill leaves is still known to be out of date.
    for path in sorted(files, key=record_of(job).__eq__):
        if path not in spared and unchanged(path, files[path]):
            path.unlink(missing_ok=True)
    list_of(job).unlink(missing_ok=True)


def keep_aside(path: Path, transfer: Callable[[Path, Path], object] = Path.rename) -> None:
    """Give a user's file a free name in its folder, by renaming or another `transfer`."""
    names = (path.with_stem(f"{path.stem}.yours-{number}") for number in count(1))
    aside = next(name for name in names if not name.exists())
    transfer(path, aside)
    log.warning("%s is not as spotwise wrote it, so it is kept as %s", path, aside.name)


@contextmanager
def listing(job: str) -> Iterator[None]:
    """Replace a job's earlier results with those of the block, or with none if it fails."""

    def before_change(path: Path, new: Path | None) -> None:
        if not path.is_relative_to(RESULTS):
            return
        if path.exists() and not unchanged(path, read_list(list_of(job)).get(path, "")):
            keep_aside(path)
        if new:
            with list_of(job).open("a", encoding="utf-8") as file:
                file.write(_line(path, sha256(new)))

    withdraw(job)
    list_of(job).parent.mkdir(parents=True, exist_ok=True)
    try:
        with watching(before_change):
            yield
        # Threads list their files in any order.
        write_list(read_list(list_of(job)), list_of(job))
    except BaseException:
        with suppress(OSError):
            withdraw(job)
        raise
