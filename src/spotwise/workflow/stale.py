"""When a job starts, the results that were made from its earlier ones go.

Snakemake keeps those until it reaches their jobs. If the run failed, was killed or stopped at an
earlier target, they would look current beside the new ones.
"""

import json
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path

from spotwise.formats.text.output import atomic
from spotwise.project.state import STATE
from spotwise.workflow.written import record_of, withdraw

_NOTES = STATE / "readers.json"


def note_readers(readers: Mapping[str, Iterable[str]]) -> None:
    """At the start of a run, note which jobs read each job's results, and how old those are."""
    notes = {job: (_made(record_of(job)), sorted(others)) for job, others in readers.items()}
    with atomic(_NOTES) as scratch:
        scratch.write_text(json.dumps(notes))


def remade_jobs() -> set[str]:
    """The jobs whose results have been made or removed since the run started."""
    return {job for job, (made, _) in _read_notes().items() if _made(record_of(job)) != made}


def withdraw_readers(jobs: Iterable[str]) -> None:
    """Delete the results from before this run that depend on these jobs, directly or not."""
    notes = _read_notes()
    waiting, seen = [job for job in jobs if job in notes], set[str]()
    while waiting:
        for reader in set(notes[waiting.pop()][1]) - seen:
            seen.add(reader)
            waiting.append(reader)
            made = notes[reader][0]
            if made and _made(record_of(reader)) == made:
                withdraw(reader)


def forget_readers() -> None:
    _NOTES.unlink(missing_ok=True)


def _read_notes() -> dict[str, tuple[int | None, list[str]]]:
    return _parsed(_NOTES.read_text()) if _NOTES.exists() else {}


@lru_cache(1)
def _parsed(text: str) -> dict[str, tuple[int | None, list[str]]]:
    """Once for each worker, as the notes grow with the number of jobs."""
    return dict(json.loads(text))


def _made(record: Path) -> int | None:
    try:
        return record.stat().st_mtime_ns
    except FileNotFoundError:
        return None
