"""Settings that name one thing or several, where `*` stands for any text."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import BeforeValidator

ONE_OR_MORE = BeforeValidator(lambda one: [one] if isinstance(one, str) else one)
Patterns = Annotated[tuple[str, ...], ONE_OR_MORE]


def matching(words: Iterable[str], patterns: Sequence[str]) -> list[str]:
    """The words that fit a pattern in any letter case."""
    globs = [pattern.replace("[", "[[]").replace("?", "[?]").casefold() for pattern in patterns]
    return [word for word in words if any(fnmatchcase(word.casefold(), glob) for glob in globs)]
