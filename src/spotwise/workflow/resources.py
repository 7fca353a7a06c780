"""What a job asks of a scheduler. The rules hold the figures, which benchmarks/resources.py checks
against measured peaks."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from math import ceil
from pathlib import Path
from typing import Any

from spotwise.errors import SpotwiseError
from spotwise.formats.scans.scan import count_pixels

Size = Callable[[Any, Any], float]
"""A job's size in megabytes, from its wildcards and input."""

_COMPILING_MB = 1200
"""A first job, which compiles its kernels, and up to three Snakemakes that start it on a node."""
_COMPILING_MINUTES = 5
_MOST_THREADS = 8


def input_mb(wildcards: Any, input: Any) -> float:
    """Snakemake asks again before it starts a job, when the missing inputs have been made."""
    return sum(map(os.path.getsize, filter(os.path.exists, input))) / 2**20


@cache
def decoded_mb(files: tuple[Path, ...], *, scans: bool) -> float:
    """A scan's size at 16 bits a pixel, however it is compressed. A table's size on disk."""
    if scans:
        # The slide's own job will say what is wrong with it.
        logging.getLogger("tifffile").disabled = True
        with suppress(SpotwiseError):
            return 2 * count_pixels(files) / 2**20
    return sum(path.stat().st_size for path in files) / 2**20


def memory(per_mb: float, size: Size = input_mb, extra: float = 0) -> Callable[..., int]:
    """Megabytes, twice as many at each retry."""
    return _doubling(_COMPILING_MB + extra, per_mb, size)


def minutes(per_mb: float, size: Size = input_mb) -> Callable[..., int]:
    """Minutes, twice as many at each retry."""
    return _doubling(_COMPILING_MINUTES, per_mb, size)


def threads_for(megabytes: float, mb_a_thread: float) -> int:
    return min(max(ceil(megabytes / mb_a_thread), 1), _MOST_THREADS)


def _doubling(base: float, per_mb: float, size: Size) -> Callable[..., int]:
    def amount(wildcards: Any, input: Any, attempt: int) -> int:
        return ceil(base + per_mb * size(wildcards, input)) << (attempt - 1)

    return amount
