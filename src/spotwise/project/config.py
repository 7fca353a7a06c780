"""Read a config, and explain what is wrong with one."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from spotwise.errors import InputError, SpotwiseError
from spotwise.formats.text.encoding import read_text
from spotwise.project.settings import Config
from spotwise.settings.base import section_of

MAX_BYTES = 1_000_000
MAX_VALUES, MAX_DEPTH = 100_000, 20
"""With each alias counted as all that it stands for."""


class _Loader(yaml.SafeLoader):
    """Leaves values as text for the settings to convert. YAML's own guesses would turn a sample
    named `007` into 7 and one named `NO` into false."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def __init__(self, text: bytes) -> None:
        super().__init__(text)
        self.depth = self.values = self.characters = 0
        self.sizes: dict[yaml.Node | None, tuple[int, int]] = {}

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        """Count as the file is read: nine lines of aliases can stand for a billion values."""
        event = self.peek_event()  # type: ignore[no-untyped-call]
        line = event.start_mark.line + 1
        if getattr(event, "tag", None):
            raise _Refused("a value starts with `!`; put single quotes around it", line)
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise _Refused(f"is nested past the limit of {MAX_DEPTH} levels", line)
        before = self.values, self.characters
        node = super().compose_node(parent, index)
        self.depth -= 1
        if not isinstance(event, yaml.AliasEvent):
            self.values += 1
            self.characters += len(getattr(event, "value", ""))
            self.sizes[node] = self.values - before[0], self.characters - before[1]
        elif node in self.sizes:
            self.values += self.sizes[node][0]
            self.characters += self.sizes[node][1]
        else:
            raise _Refused("an alias stands within what it names; write the values out", line)
        if self.values > MAX_VALUES or self.characters > MAX_BYTES:
            limit = f"{MAX_VALUES:,} values or {MAX_BYTES:,} characters"
            raise _Refused(f"with its aliases written out, it passes the limit of {limit}", line)
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        lines: dict[str, int] = {}
        for key, _ in node.value:
            name = str(key.value)
            if name in lines:
                problem = f"`{name}` is already set on line {lines[name]}; keep one of the two"
                raise _Refused(problem, key.start_mark.line + 1)
            lines[name] = key.start_mark.line + 1
        return super().construct_mapping(node, deep)


class _Refused(Exception):
    """Its arguments are the problem and the line."""


def read_keys(path: Path) -> dict[str, Any]:
    """The keys of a YAML file, not yet checked."""
    if path.stat().st_size > MAX_BYTES or len(text := read_text(path)) > MAX_BYTES:
        raise InputError(path, f"is too large for a config (over {MAX_BYTES:,} bytes)")
    try:
        keys = yaml.load(text, _Loader)
    except _Refused as error:
        raise InputError(path, error.args[0], line=error.args[1]) from None
    except yaml.MarkedYAMLError as error:
        raise InputError(
            path,
            f"not valid YAML ({error.problem}). Write `key: value`, indent with spaces, and put "
            "single quotes around a value that holds a colon or a backslash.",
            line=error.problem_mark.line + 1 if error.problem_mark else None,
        ) from None
    except (yaml.YAMLError, ValueError, OverflowError):
        raise InputError(path, "is not YAML; save it as plain text") from None
    if not isinstance(keys, dict | None):
        raise InputError(path, "must hold `key: value` lines, with a space after each colon")
    return keys or {}


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Lay `changes` over `base`, section by section."""
    keys = dict(base)
    for key, value in changes.items():
        both = isinstance(value, Mapping) and isinstance(keys.get(key), Mapping)
        keys[key] = merged(keys[key], value) if both else value
    return keys


def validate(keys: Mapping[str, Any], source: str) -> Config:
    """Check every key. `source` says in the message where the keys came from."""
    try:
        return Config.model_validate(keys)
    except ValidationError as error:
        # A value that fits no member of a union fails once for each member.
        problems: dict[str, list[str]] = {}
        for detail in error.errors():
            key, problem = _explain(detail)
            problems.setdefault(key, []).append(problem)
        lines = [f"{key}: {', or '.join(dict.fromkeys(found))}" for key, found in problems.items()]
        separator = " " if len(lines) == 1 else "\n  "
        raise SpotwiseError(separator.join([f"{source}:", *lines])) from None


def _explain(detail: ErrorDetails) -> tuple[str, str]:
    """The key at fault, and what is wrong with it."""
    place = [str(part) for part in detail["loc"]]
    top = Config.model_fields.get(place[0])
    section = section_of(top.annotation) if top else None
    depth = 3 if place[0] == "clusters" else 2 if section or place[0] == "contrasts" else 1
    key = ".".join(part for part in place[:depth] if part != "[key]")
    valid = list((section or Config).model_fields)
    match detail["type"]:
        case "extra_forbidden":
            return key, f"unknown key.{_hint(place[-1], valid)} Valid here: {', '.join(valid)}."
        case "missing":
            return key, "is required"
        case "model_type" | "dict_type" if place == ["clusters"]:
            return key, "needs a name for each clustering, such as `auto: {}`"
        case "dict_type" if place == ["contrasts"]:
            return key, "needs a name for each contrast, such as `treated: drug - control`"
        case "dict_type" if place == ["matrix", "groups"]:
            return key, "needs each group's name and its columns, such as `wt: [wt1, wt2]`"
        case "model_type" if place[0] == "clusters":
            return "clusters", "needs a name above the keys, as in `{mine: {method: kmeans, k: 6}}`"
        case "model_type":
            return key, f"must hold `key: value` lines. Valid here: {', '.join(valid)}."
    value = detail["input"]
    if value is None:
        return key, "has no value; give one or remove the line"
    if not isinstance(value, dict | list):
        key = f"{key} = {value}"
    if detail["type"] == "tuple_type":
        return key, "should be a list in square brackets, such as `[a, b]`"
    problem = detail["msg"].removeprefix("Value error, ").replace("Input should", "should")
    return key, "should be a file's path" if detail["type"] == "path_type" else problem


def _hint(key: str, valid: list[str]) -> str:
    """Offer the nearest valid key, or the section that has this one."""
    homes = [
        f"`{name}`"
        for name, field in Config.model_fields.items()
        if (section := section_of(field.annotation)) and key in section.model_fields
    ]
    if key in Config.model_fields:
        return " It belongs at the start of a line, with no indent."
    nearest = difflib.get_close_matches(key.lower(), valid, n=1, cutoff=0.85 if homes else 0.6)
    if homes and not nearest:
        return f" It belongs under {' or '.join(homes)}."
    return f" Did you mean `{nearest[0]}`?" if nearest else ""
