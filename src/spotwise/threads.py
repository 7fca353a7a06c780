"""Work shared among threads. It pays where the work releases the GIL, as compiled kernels do."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST = 16


def thread_count() -> int:
    """As many as this job was given. A worker's OMP_NUM_THREADS is its rule's threads."""
    given = os.environ.get("OMP_NUM_THREADS", "")
    if given.isdecimal() and int(given):
        return int(given)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST)


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply `work` to each item, and return the results in order."""
    if thread_count() == 1:
        return list(map(work, items))
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(work, items))


def chunks(length: int, size: int) -> list[slice]:
    """Cut `range(length)` into slices. The cuts do not depend on the number of threads."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
