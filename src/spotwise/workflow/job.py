"""A rule's job: one `spotwise` command, and a record of what made its results."""

import logging
import platform
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, is_dataclass
from inspect import BoundArguments
from pathlib import Path
from typing import Any

from spotwise import __version__
from spotwise.cli import start
from spotwise.workflow.checksums import cached_sha256
from spotwise.workflow.stale import withdraw_readers
from spotwise.workflow.written import job_of, listing

_LIBRARIES = ("numpy", "scipy", "numba", "polars", "tifffile", "sklearn", "matplotlib", "dnaio")


class _Decisions(logging.Handler):
    """Keeps the messages that are logged with `extra={"decision": True}`."""

    def __init__(self) -> None:
        super().__init__()
        self.said: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if getattr(record, "decision", False):
            self.said.append(record.getMessage())


def _run_and_record(command: Callable[..., object], bound: BoundArguments) -> None:
    from spotwise.formats.results.provenance import Record, write_record

    _, record, name, *arguments = sys.argv
    job = job_of(Path(record))
    withdraw_readers([job])
    with listing(job):
        # The outputs have been removed, so whatever exists is an input.
        inputs = {str(path): cached_sha256(path) for path in _paths(bound.arguments.values())}
        decisions = _Decisions()
        logging.getLogger("spotwise").addHandler(decisions)
        command(*bound.args, **bound.kwargs)
        versions = {"spotwise": __version__, "python": platform.python_version()}
        versions |= {key: sys.modules[key].__version__ for key in _LIBRARIES if key in sys.modules}
        made = Record(name, arguments, _settings(bound), versions, inputs, decisions=decisions.said)
        write_record(made, Path(record))


def _paths(values: Iterable[object]) -> Iterator[Path]:
    for value in values:
        if isinstance(value, Path) and value.is_file():
            yield value
        elif isinstance(value, list | tuple):
            yield from _paths(value)
        elif is_dataclass(value) and not isinstance(value, type):
            yield from _paths(astuple(value))


def _settings(bound: BoundArguments) -> dict[str, Any]:
    from spotwise.settings.base import section_of

    settings: dict[str, Any] = {}
    for name, parameter in bound.signature.parameters.items():
        if section := section_of(parameter.annotation):
            settings |= (bound.arguments.get(name) or section()).model_dump(mode="json")
    return settings


if __name__ == "__main__":
    start(sys.argv[2:], _run_and_record)
