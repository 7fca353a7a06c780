"""Quick help. A command's help needs its signature and settings, and none of the code it runs."""

import sys
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_NEEDED = ("cli", "errors", "settings")
_SLOW = ("numpy.", "polars.", "spotwise.project.init.")


def hollow_imports() -> None:
    """From now on the stages import as empty modules, so this process can only print help."""
    sys.meta_path.insert(0, _Hollow())


class _Hollow(Loader):
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        top, part, *_ = *name.split("."), ""
        hollow = f"{name}.".startswith(_SLOW) or (top == "spotwise" and part not in _NEEDED)
        return ModuleSpec(name, self, is_package=True) if hollow else None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = _anything


def _anything(name: str) -> object:
    if name.startswith("__"):
        raise AttributeError(name)
    return Any
