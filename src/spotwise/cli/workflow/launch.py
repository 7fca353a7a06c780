"""How a rule starts its job."""

import sys
from contextlib import suppress
from pathlib import Path

from spotwise.cli.workflow.code import PACKAGE

_STATE = Path(".snakemake/spotwise")


def job_command(record: str, threads: int, *, conda: bool) -> list[str]:
    """The running Python needs no environment to be activated. Snakemake limits the threads of
    BLAS and OpenMP, but not those of polars or numba."""
    limits = [f"{library}_THREADS={threads}" for library in ("POLARS_MAX", "NUMBA_NUM")]
    python = [f"PYTHONPATH={_only_spotwise()}", "python"] if conda else [sys.executable]
    return ["env", *limits, *python, "-P", "-m", "spotwise.cli.workflow.job", record]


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
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        (folder / PACKAGE.name).symlink_to(PACKAGE)
    return folder
