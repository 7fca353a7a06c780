"""How a rule starts its job, and the files that spotwise keeps beside Snakemake's for that."""

import hashlib
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from spotwise.cli.workflow.code import PACKAGE
from spotwise.formats.samples import without_wildcards

_STATE = Path(".snakemake/spotwise")


def job_command(record: str, threads: int, *, conda: bool) -> list[str]:
    """The running Python needs no environment to be activated. Snakemake limits the threads of
    BLAS and OpenMP, but not those of polars or numba."""
    limits = [f"{library}_THREADS={threads}" for library in ("POLARS_MAX", "NUMBA_NUM")]
    python = [f"PYTHONPATH={_only_spotwise()}", "python"] if conda else [sys.executable]
    return ["env", *limits, *python, "-P", "-m", "spotwise.cli.workflow.job", record]


def drop_rate_limit(scheduler: Any) -> None:
    """For its default limit of 100 jobs a second, Snakemake gains a timer with each finished job
    and never stops one. After a thousand jobs they take a whole core."""
    limit = getattr(scheduler, "job_rate_limiter", None)
    if limit and (limit.max_jobs, limit.timespan) == (100, 1):
        scheduler.job_rate_limiter = None


def history() -> Path:
    """An input of every first stage, which is as old as Snakemake's notes on past jobs.

    In a project that was copied without them, a changed setting would otherwise rerun nothing.
    """
    path = _STATE / "since"
    if not path.exists():
        _STATE.mkdir(parents=True, exist_ok=True)
        path.touch()
    return path


def _only_spotwise() -> Path:
    """A folder from which conda's Python imports this copy of spotwise, and no other library."""
    folder = _STATE / PACKAGE.relative_to(PACKAGE.anchor).parent
    return _link(folder / PACKAGE.name, PACKAGE).parent


def plain_path(path: Path) -> Path:
    """The path, or if Snakemake would see a wildcard in it, a link to it."""
    if without_wildcards(str(path)) == str(path):
        return path
    real = path.resolve()
    folder = _STATE / hashlib.sha256(bytes(real)).hexdigest()[:12]
    return _link(folder / without_wildcards(path.name), real)


def _link(link: Path, target: Path) -> Path:
    link.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(target)
    return link
