"""A rule's job: one step, and a record of what made its results."""

import logging
import platform
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from spotwise import __version__
from spotwise.errors import reporting_unused
from spotwise.formats.results.provenance import Record, write_record
from spotwise.model import Slide
from spotwise.settings.base import Settings
from spotwise.steps import ONE_BLAS_THREAD
from spotwise.steps.guides import Guides
from spotwise.threads import thread_count
from spotwise.workflow.checksums import cached_sha256
from spotwise.workflow.stale import withdraw_readers
from spotwise.workflow.written import job_of, listing

log = logging.getLogger(__name__)

_LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "skimage": "scikit-image",
    "numba": "numba",
    "polars": "polars",
    "tifffile": "tifffile",
}
"""Each one's distribution, by its name in a record."""
_OWN_LIBRARIES = {
    "classify": {"sklearn": "scikit-learn"},
    "sage": {"dnaio": "dnaio"},
    "report": {"matplotlib": "matplotlib"},
}


@dataclass(frozen=True)
class Request:
    step: str
    """The function of this name in the module of this name in `spotwise.steps`."""
    arguments: dict[str, Any]
    record: Path
    log: Path
    aloud: bool = False
    """Whether the step's messages go to the screen as well as to the log."""


class _Decisions(logging.Handler):
    """Keeps the messages that are logged with `extra={"decision": True}`."""

    def __init__(self) -> None:
        super().__init__()
        self.said: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if getattr(record, "decision", False):
            self.said.append(record.getMessage())


def run_and_record(request: Request) -> None:
    """Replace the job's earlier results with those of its step, and write its record."""
    step = getattr(import_module(f"spotwise.steps.{request.step}"), request.step)
    given = [pair for named in request.arguments.items() for pair in _plain_values(*named)]
    job, decisions = job_of(request.record), _Decisions()
    withdraw_readers([job])
    with listing(job):
        # The outputs have been removed, so whatever exists is an input.
        files = (value for _, value in given if isinstance(value, Path) and value.is_file())
        inputs = {str(path): cached_sha256(path) for path in files}
        logging.getLogger("spotwise").addHandler(decisions)
        try:
            limited = request.step in ONE_BLAS_THREAD and thread_count() > 1
            with (
                threadpool_limits(1, "blas") if limited else nullcontext(),
                reporting_unused(log.warning),
            ):
                step(**request.arguments)
        finally:
            logging.getLogger("spotwise").removeHandler(decisions)
        record = Record(
            request.step.rstrip("_").replace("_", "-"),
            [f"--{name.replace('_', '-')}={value}" for name, value in given],
            _settings(request.arguments.values()),
            _versions(request.step),
            inputs,
            decisions=decisions.said,
        )
        write_record(record, request.record)


def _plain_values(name: str, value: object) -> Iterator[tuple[str, object]]:
    """The paths, names and numbers within an argument. Settings are recorded apart."""
    if isinstance(value, Slide | Guides):
        for field, part in vars(value).items():
            yield from _plain_values(field, part)
    elif isinstance(value, list | tuple | Mapping):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _plain_values(name, part)
    elif value is not None and not isinstance(value, Settings):
        yield name, value


def _settings(arguments: Iterable[object]) -> dict[str, Any]:
    groups = (one.model_dump(mode="json") for one in arguments if isinstance(one, Settings))
    return {key: value for group in groups for key, value in group.items()}


@cache
def _versions(step: str) -> dict[str, str]:
    """Of those installed: what a worker has loaded depends on the jobs that it did before."""
    versions = {"spotwise": __version__, "python": platform.python_version()}
    for name, distribution in (_LIBRARIES | _OWN_LIBRARIES.get(step, {})).items():
        with suppress(PackageNotFoundError):
            versions[name] = version(distribution)
    return versions
