"""From what a rule declares to the call of its step."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from spotwise.model import Slide
from spotwise.settings.base import Settings
from spotwise.workflow.job import Request
from spotwise.workflow.written import PROVENANCE, job_of

Kind = TypeVar("Kind", bound=Settings)


def part(section: Settings, kind: type[Kind]) -> Kind:
    """The keys of a section that one step takes, so that changing the others does not rerun it."""
    changed = section.model_dump(include=set(kind.model_fields), exclude_defaults=True)
    return kind.model_validate(changed)


def with_tables(slides: Iterable[Slide], pattern: str) -> list[Slide]:
    """The slides, each with a table in place of its files. `pattern` holds `{slide}`."""
    return [replace(one, files=(Path(pattern.format(slide=one.name)),)) for one in slides]


def jobs_among(inputs: Iterable[str]) -> tuple[str, ...]:
    """The jobs whose records are inputs, so none that an earlier config left behind."""
    paths = map(Path, dict.fromkeys(inputs))
    return tuple(job_of(path) for path in paths if path.is_relative_to(PROVENANCE))


def request_of(step: str, job: Mapping[str, Any], files: Mapping[str, Any]) -> Request:
    """What a worker needs to do a job.

    Parameters
    ----------
    step
        Its name in `spotwise.steps`.
    job
        The variables of the rule's `run:` block. `params.arguments` are passed to the step.
    files
        More arguments. Text, and lists of it, are paths.
    """
    arguments = dict(job["params"].get("arguments", {}))
    arguments |= {name: _paths(value) for name, value in files.items()}
    return Request(step, arguments, Path(job["output"].record), Path(job["log"][0]))


def _paths(value: object) -> object:
    if isinstance(value, str):
        return Path(value)
    return list(map(Path, value)) if isinstance(value, list) else value
