"""How jobs are started."""

import sys
from typing import Any

from spotwise.workflow.state import only_spotwise


def job_command(record: str, threads: int, *, conda: bool) -> list[str]:
    """The running Python needs no environment to be activated. Snakemake limits the threads of
    BLAS and OpenMP, but not those of polars or numba."""
    limits = [f"{library}_THREADS={threads}" for library in ("POLARS_MAX", "NUMBA_NUM")]
    python = [f"PYTHONPATH={only_spotwise()}", "python"] if conda else [sys.executable]
    return ["env", *limits, *python, "-P", "-m", "spotwise.workflow.job", record]


def drop_rate_limit(scheduler: Any) -> None:
    """For its default limit of 100 jobs a second, Snakemake gains a timer with each finished job
    and never stops one. After a thousand jobs they take a whole core."""
    limit = getattr(scheduler, "job_rate_limiter", None)
    if limit and (limit.max_jobs, limit.timespan) == (100, 1):
        scheduler.job_rate_limiter = None
