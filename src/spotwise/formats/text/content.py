"""What a file is, from its bytes."""

import hashlib
from pathlib import Path

_PICTURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"\x89PNG", b"\xff\xd8\xff")
_SUFFIXES = (".tif", ".tiff", ".gel", ".png", ".jpg", ".jpeg")


def is_scan(path: Path) -> bool:
    """A picture, not a table. A damaged one is known by its name, and gets a scan's errors."""
    if path.name.lower().removesuffix(".gz").endswith(_SUFFIXES):
        return True
    with path.open("rb") as file:
        return file.read(4).startswith(_PICTURES)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
