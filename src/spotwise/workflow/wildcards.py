"""Wildcard constraints, which share the slides out between rules that make the same file."""

from collections.abc import Iterable


def one_of(names: Iterable[str]) -> str:
    return f"(?:{'|'.join(map(_literal, names)) or '(?!)'})"


def none_of(names: Iterable[str]) -> str:
    """For a wildcard that is a folder's whole name."""
    return f"(?!{one_of(names)}/)[^/]+"


def _literal(name: str) -> str:
    """`re.escape` would keep braces, which end a constraint."""
    return "".join(letter if letter.isalnum() else f"\\U{ord(letter):08x}" for letter in name)
