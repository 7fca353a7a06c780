"""A checksum of the code behind a command, so that changing it reruns that command's rule."""

import ast
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


@dataclass(frozen=True)
class _Module:
    imports: list[tuple[str | None, Path]]
    """Files of the package, each with the function that imports it; None if it always does."""
    names: set[str]
    """Every name that the module mentions."""


@cache
def source_checksum(command: str, package: Path = PACKAGE) -> str:
    """Changes with any of `source_files`, but not with where the package is installed."""
    digest = hashlib.sha256()
    for path in sorted(source_files(command, package)):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def source_files(command: str, package: Path = PACKAGE) -> set[Path]:
    """The command's module, all that it imports from the package, and their templates.

    Commands share helpers that import a stage only when called. Such an import counts if the
    helper is mentioned anywhere in the command's code.
    """
    # These hold the version and the list of commands, which change no result.
    skipped = {package / "__init__.py", package / "cli" / "__init__.py"}
    found: set[Path] = set()
    more = {package / "cli" / f"{command}.py"}
    while more:
        found |= more
        modules = [_parse(path, package) for path in found]
        used = {None, command}.union(*(module.names for module in modules))
        more = {path for module in modules for user, path in module.imports if user in used}
        # A package that imports its modules by name may run any of them.
        by_name = [path for path in found if "import_module" in _parse(path, package).names]
        more |= {sibling for path in by_name for sibling in path.parent.glob("*.py")}
        more -= found | skipped
    return found | {
        path
        for module in found
        if module.name == "__init__.py"
        for path in module.parent.rglob("[!.]*")
        if path.is_file() and path.suffix != ".py" and "__pycache__" not in path.parts
    }


@cache
def _parse(path: Path, package: Path) -> _Module:
    module = _Module([], set())
    for statement in ast.parse(path.read_bytes()).body:
        # A decorator can call a function that nothing names.
        plain = isinstance(statement, ast.FunctionDef) and not statement.decorator_list
        user = vars(statement)["name"] if plain else None
        for node in ast.walk(statement):
            match node:
                case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name):
                    module.names.add(name)
                case ast.Import() | ast.ImportFrom():
                    module.imports.extend((user, file) for file in _files(node, path, package))
    return module


def _files(node: ast.Import | ast.ImportFrom, module: Path, package: Path) -> Iterator[Path]:
    """The package's files that an import runs."""
    start: list[str] = []
    if isinstance(node, ast.ImportFrom):
        here = module.relative_to(package.parent).parts
        start = [*here[: -node.level], *(node.module.split(".") if node.module else [])]
    for alias in node.names:
        top, *rest = *start, *alias.name.split(".")
        for length in range(len(rest) if top == package.name else 0):
            stem = package.joinpath(*rest[: length + 1])
            yield from filter(Path.is_file, (stem.with_suffix(".py"), stem / "__init__.py"))
