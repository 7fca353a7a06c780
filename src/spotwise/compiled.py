"""Compiled loops."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from spotwise.errors import SpotwiseError

Function = TypeVar("Function", bound=Callable[..., object])

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS = {
    "nogil": True,
    "fastmath": _FAST_MATH,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    # A helper that is called has two copies, which round differently. The process that compiles
    # it would use one, and those that load it the other.
    "forceinline": True,
}


def kernel(function: Function) -> Function:
    """Compile a loop on first use and cache it on disk. It runs without the GIL."""
    compiled = numba.njit(function, **_OPTIONS)
    if compiled is not function:
        compiled._cache = _Cache(function, compiled.compile)
        compiled.compile = compiled._cache.compile
    return cast(Function, compiled)


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, mended in three ways.

    Its own watches only the loop's file, and would run stale code after an upgrade that changed a
    helper elsewhere. It readies the whole compiler just to load finished code, which takes longer
    than measuring a small slide. And jobs that start together would each compile, and could leave
    an index that points to another's code.
    """

    def __init__(self, function: Callable[..., object], build: Callable[[object], object]) -> None:
        try:
            super().__init__(function)
        except RuntimeError:
            raise SpotwiseError(
                "neither spotwise's folder nor your home folder can hold compiled code; "
                "set NUMBA_CACHE_DIR to a folder that you can write to"
            ) from None
        self._cache_file._source_stamp = _sources(function.__module__.split(".")[1])
        self._build = build
        self._turn = ExitStack()

    def compile(self, signature: object) -> object:
        with global_compiler_lock, self._turn:
            return self._build(signature)

    def load_overload(self, signature: object, context: object) -> Any:
        rtsys.initialize(context)
        if (code := self._load_overload(signature, context)) is not None:
            return code
        from filelock import FileLock

        # One process compiles, and the rest wait and load. A killed one's lock ends with it.
        self._turn.enter_context(FileLock(f"{self._cache_file._index_path}.lock"))
        return self._load_overload(signature, context)

    def save_overload(self, signature: object, code: object) -> None:
        # Numba writes the index first. Until the code follows, it must not point to an old file.
        current = self._cache_file._load_index().values()
        for path in Path(self.cache_path).glob(f"{self._impl.filename_base}.*.nbc"):
            if path.name not in current:
                path.unlink()
        super().save_overload(signature, code)


@cache
def _sources(stage: str) -> tuple[tuple[int, int], ...]:
    package = Path(__file__).parent
    files = [Path(__file__), package / "model.py", *sorted((package / stage).rglob("*.py"))]
    return tuple((status.st_mtime_ns, status.st_size) for status in map(Path.stat, files))
