"""view.zip, which holds one slide's share of the report. It is a working file, not a result."""

import json
import zipfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from spotwise.errors import InputError
from spotwise.formats.text.output import atomic

_SUMMARY = "summary.json"
_FORMAT = b"spotwise view 1"


@dataclass(frozen=True)
class Part:
    """A picture or a packed table."""

    name: str
    """From its content, so that a page never takes another run's part for its own."""
    size: int
    read: Callable[[], bytes]


@dataclass(frozen=True)
class View:
    summary: Mapping[str, Any]
    parts: Mapping[str, Part]


def as_part(content: bytes, suffix: str = "js") -> Part:
    return Part(f"{sha256(content).hexdigest()[:20]}.{suffix}", len(content), lambda: content)


def make_view(summary: Mapping[str, Any], parts: Iterable[Part]) -> View:
    return View(summary, {part.name: part for part in parts})


def write_view(view: View, path: Path) -> None:
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.comment = _FORMAT
        # A bare ZipInfo has a fixed date.
        archive.writestr(zipfile.ZipInfo(_SUMMARY), json.dumps(view.summary, allow_nan=False))
        for name, part in view.parts.items():
            archive.writestr(zipfile.ZipInfo(name), part.read())


def read_view(path: Path) -> View:
    """The parts stay on disk until they are read."""
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.comment != _FORMAT:
                raise zipfile.BadZipFile
            summary, members = json.loads(archive.read(_SUMMARY)), archive.infolist()[1:]
    except (FileNotFoundError, zipfile.BadZipFile):
        raise InputError(path, "is missing or damaged; `spotwise view` makes it") from None
    return make_view(
        summary,
        (
            Part(one.filename, one.file_size, partial(_member, path, one.filename))
            for one in members
        ),
    )


def _member(path: Path, name: str) -> bytes:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.read(name)
    except zipfile.BadZipFile:
        raise InputError(path, "is damaged; delete it and run again") from None
