"""What every group of settings shares."""

from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict

from spotwise.errors import unused_setting

Words = Annotated[
    str, BeforeValidator(lambda words: ",".join(map(str, words)) if type(words) is list else words)
]
"""Comma-separated. A config may also give a list."""


class Settings(BaseModel):
    """Immutable, strict about unknown keys, and described by its attributes' docstrings."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, defer_build=True
    )

    @property
    def files(self) -> dict[str, Path]:
        """The user's own files, by key."""
        return {key: value for key, value in self if isinstance(value, Path)}

    def _drop_unused(self, key: str, message: str) -> None:
        """For validators: refuse `key` if it was changed, or report it and restore its default.

        Restored, it reaches neither a job, which would report it again, nor the report's methods.
        """
        default = type(self).model_fields[key].default
        if getattr(self, key) != default:
            unused_setting(message)
            object.__setattr__(self, key, default)


def section_of(annotation: Any) -> type[Settings] | None:
    """The settings class within a type, if it has one."""
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        return annotation
    return next(filter(None, map(section_of, get_args(annotation))), None)
