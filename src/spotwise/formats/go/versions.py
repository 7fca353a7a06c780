"""Which release of the ontology or the annotations a file is."""

import re
from pathlib import Path

from spotwise.formats.text.content import sha256
from spotwise.formats.text.encoding import read_head

_STATED = (
    r"(?im)^!? *(data-version|date|gaf-version|date-generated|generated|submission date|go-version)"
    r": *([^\r\n\t]*[^\s$])"
)


def file_version(path: Path) -> str:
    """The name, stated version and checksum of a file that a reader has accepted."""
    checksum = sha256(path)[:12]
    head = read_head(path, 2**15).decode("ascii", "ignore").split("[Term]")[0]
    stated: dict[str, str] = {}
    for key, value in re.findall(_STATED, head):
        # The headers of a merged file's sources follow its own.
        stated.setdefault(key.lower(), f"{key} {value}")
    return "; ".join([path.name, *stated.values(), f"sha256 {checksum}"])
