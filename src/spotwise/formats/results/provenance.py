"""What made a result: a small JSON file for each job."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from spotwise.errors import InputError
from spotwise.formats.text.output import atomic


@dataclass(frozen=True)
class Record:
    command: str
    arguments: Sequence[str]
    settings: Mapping[str, Any]
    """Every setting of the command, with the defaults filled in."""
    versions: Mapping[str, str]
    inputs: Mapping[str, str]
    """The SHA-256 of each file that was given, by path."""
    format: int = 1
    decisions: Sequence[str] = ()
    """Sentences on what the command decided from the data, such as a matrix's scale."""


def write_record(record: Record, path: Path) -> None:
    with atomic(path) as scratch:
        scratch.write_text(json.dumps(asdict(record), indent=1) + "\n")


def read_record(path: Path) -> Record:
    try:
        return Record(**json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise InputError(path, "is damaged; delete it and run again") from None
