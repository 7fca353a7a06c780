"""`--forcerun STAGE`. A stage's target only gathers the jobs of other rules, and comes after them,
so Snakemake alone would rerun nothing. Those jobs take the stage's marker file as an input."""

import atexit
import os
import time
from functools import cache
from pathlib import Path

from spotwise.project.state import STATE


@cache
def marker(stage: str, *, forced: bool) -> Path:
    """A file that is older than any result, except for as long as a run forces its stage."""
    path = STATE / "forced" / stage
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        os.utime(path, (0, 0))
    if forced:
        # Snakemake overlooks a newer input whose content is the same.
        path.write_text(str(time.time_ns()))
        atexit.register(os.utime, path.absolute(), (0, 0))
    return path
