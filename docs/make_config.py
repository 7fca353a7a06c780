"""Print docs/config.md from the settings' own descriptions. `make docs` runs this."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from spotwise.project.settings import Config
from spotwise.settings.base import Settings, section_of

INTRODUCTION = """\
# Config reference

Every key of `config/config.yaml`. All are optional unless marked, and paths start from the
project's folder. A stage's command takes the same settings as flags: `max_missing` is
`--max-missing`. `make docs` makes this page from `src/spotwise/settings/`.
"""


def page() -> str:
    lines = [INTRODUCTION, *table(Config)]
    for name, field in Config.model_fields.items():
        if section := section_of(field.annotation):
            title = "clusters.NAME" if name == "clusters" else name
            lines += [f"## `{title}`\n", f"{sentence(field)}\n", *table(section)]
    return "\n".join(lines)


def table(section: type[Settings]) -> Iterator[str]:
    yield "| Key | Default | Meaning |\n|---|---|---|"
    for name, field in section.model_fields.items():
        if section is not Config or not section_of(field.annotation):
            meaning = sentence(field)
            values = [f"`{value}`" for value in choices(field.annotation)]
            if not all(value in meaning for value in values):
                meaning += f" One of {', '.join(values)}."
            yield f"| `{name}` | {default(field)} | {meaning} |"
    yield ""


def sentence(field: FieldInfo) -> str:
    assert field.description, f"a setting of type {field.annotation} has no docstring"
    return " ".join(field.description.split()).replace("|", "\\|")


def choices(annotation: Any) -> list[object]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [value for inner in get_args(annotation) for value in choices(inner)]


def default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    match field.get_default(call_default_factory=True):
        case bool(value):
            return f"`{str(value).lower()}`"
        case str() | int() | float() | Path() as value:
            return f"`{value}`"
        case tuple(values) if values:
            return f"`[{', '.join(map(str, values))}]`"
    return ""


if __name__ == "__main__":
    print(page(), end="")
