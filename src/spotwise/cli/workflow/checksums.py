"""Checksums of users' files. By dates alone, a file replaced with an older one looks unchanged."""

import hashlib
from pathlib import Path

from spotwise.formats.content import sha256

_SAMPLE = 2**16


def file_checksum(path: Path) -> str:
    return sha256(path)[:16]


def scan_checksum(path: Path) -> str:
    """Of the size and four samples: scans are large, and their noise differs everywhere."""
    size = path.stat().st_size
    with path.open("rb") as file:
        digest = hashlib.sha256(str(size).encode())
        for start in (0, size // 4, size // 2, 3 * size // 4):
            file.seek(start)
            digest.update(file.read(_SAMPLE))
    return digest.hexdigest()[:16]
