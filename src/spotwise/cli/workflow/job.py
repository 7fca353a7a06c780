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
from spotwise.formats.content import sha256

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
    from spotwise.formats.provenance import Record, write_record

    # Snakemake has removed the outputs, so whatever exists is an input.
    inputs = {str(path): sha256(path) for path in _paths(bound.arguments.values())}
    decisions = _Decisions()
    logging.getLogger("spotwise").addHandler(decisions)
    command(*bound.args, **bound.kwargs)
    versions = {"spotwise": __version__, "python": platform.python_version()}
    versions |= {name: sys.modules[name].__version__ for name in _LIBRARIES if name in sys.modules}
    _, path, name, *arguments = sys.argv
    record = Record(name, arguments, _settings(bound), versions, inputs, decisions=decisions.said)
    write_record(record, Path(path))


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
