"""Kernels: functions that numba compiles at their first use and caches on disk.

Numba checks only a kernel's own file for changes, so it would run stale code after a helper in
another file changed. Each subpackage's kernels are therefore cached in a folder that is named by a
hash of that subpackage's source.
"""

import hashlib
import os
import shutil
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

import numba
from filelock import FileLock
from numba.core import event
from platformdirs import user_cache_path

from spotwise.errors import SpotwiseError

Function = TypeVar("Function", bound=Callable[..., object])

_PACKAGE = Path(__file__).parent
_OPTIONS = {
    "cache": True,
    "nogil": True,
    # Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "error_model": "numpy",
    # A helper that is not inlined has two copies, which round differently. The process that
    # compiles it would use one, and those that load it the other.
    "forceinline": True,
}
_folders: dict[object, Path] = {}
"""Each kernel's cache folder."""


def kernel(function: Function) -> Function:
    """Decorate a function so that it is compiled at its first use, and runs without the GIL.

    Parameters
    ----------
    function
        It may use helpers and constants of its own subpackage and of `spotwise.model`.
    """
    folder = _cache_folder(function.__module__.split(".")[1])
    # Numba reads the setting as it decorates, so other libraries' functions are not affected.
    setting, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        compiled = numba.njit(function, **_OPTIONS)
    finally:
        numba.config.CACHE_DIR = setting
    _folders[compiled] = folder
    return cast(Function, compiled)


@cache
def _cache_folder(subpackage: str) -> Path:
    """The folder for this version of a subpackage. Those of its earlier versions are deleted."""
    files = [Path(__file__), _PACKAGE / "model.py", *sorted((_PACKAGE / subpackage).rglob("*.py"))]
    version = _digest(numba.__version__.encode(), *map(Path.read_bytes, files))
    folder = _cache_root() / subpackage / version
    for earlier in set(folder.parent.glob("*")) - {folder}:
        shutil.rmtree(earlier, ignore_errors=True)
    return folder


def _cache_root() -> Path:
    """The first writable place of: the user's choice, beside the code, and the user's cache."""
    chosen = [Path(numba.config.CACHE_DIR).absolute()] if numba.config.CACHE_DIR else []
    # Installations that share a place must not delete each other's folders.
    name = f"spotwise-kernels-{_digest(os.fsencode(_PACKAGE), os.fsencode(sys.prefix))}"
    for place in (*chosen, _PACKAGE / "__pycache__", user_cache_path("numba")):
        with suppress(OSError):
            (place / name).mkdir(parents=True, exist_ok=True)
            if os.access(place / name, os.W_OK):
                return place / name
    raise SpotwiseError(
        "neither spotwise's folder nor your home folder can hold compiled code; "
        "set NUMBA_CACHE_DIR to a folder that you can write to"
    )


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


class _SaveInTurn(event.Listener, threading.local):  # type: ignore[misc]
    """Let one process at a time write to a cache folder.

    Two that save a kernel for different types at once would pick the same file name, and leave an
    index that points to the other's code. Numba saves between the end of a compilation and the
    release of its compiler lock, so a file lock is held for that long.
    """

    def __init__(self) -> None:
        self._scopes: list[ExitStack] = []

    def on_start(self, started: event.Event) -> None:
        if started.kind == "numba:compiler_lock":
            self._scopes.append(ExitStack())

    def on_end(self, ended: event.Event) -> None:
        if not self._scopes:
            return
        if ended.kind == "numba:compiler_lock":
            self._scopes.pop().close()
        elif folder := _folders.get(ended.data["dispatcher"]):
            self._scopes[-1].enter_context(FileLock(folder / "lock"))


_listener = _SaveInTurn()
event.register("numba:compiler_lock", _listener)
event.register("numba:compile", _listener)
