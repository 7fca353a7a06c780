"""A spreadsheet workbook as tab-separated text.

The workbook is read by a process of its own, with limited memory and time. A few kilobytes can
describe billions of cells in many ways, and the library ends its process if it cannot hold them.
"""

import csv
import io
import json
import logging
import resource
import subprocess
import sys
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from spotwise.errors import InputError

log = logging.getLogger(__name__)

MEMORY, EXPANSION = 256 * 2**20, 100
"""A workbook may take this many bytes of memory, and this many times its own size more."""
_SECONDS, _SECONDS_A_BYTE = 10, 1e-5
_DAMAGED, _CHECKSUM = 3, 4


def workbook_text(raw: bytes, path: Path) -> bytes:
    """The first visible sheet that holds anything, with a line for each of its rows."""
    child = subprocess.run([sys.executable, "-P", "-m", __name__], input=raw, capture_output=True)
    if child.returncode == _CHECKSUM:
        raise InputError(path, "the workbook is damaged, for its checksum fails; copy it again")
    if child.returncode == _DAMAGED:
        raise InputError(
            path, "this is a zip file or a damaged workbook; save it as xlsx or tab-separated text"
        )
    if child.returncode:
        raise InputError(
            path,
            f"the workbook is damaged, or unpacks past the limit of {_memory(raw) >> 20:,} MiB for "
            "one of its size; delete any cells far from the table, or save it as text",
        )
    listed, _, text = child.stdout.partition(b"\n")
    if len(names := json.loads(listed)) > 1:
        log.warning("%s has %d sheets; only `%s` is read", path, len(names), names[0])
    return text


def _memory(raw: bytes) -> int:
    return MEMORY + EXPANSION * len(raw)


def _convert() -> None:
    """Read a workbook on standard input. Print a line of its sheets' names, then the first."""
    raw = sys.stdin.buffer.read()
    for kind, limit in {
        resource.RLIMIT_DATA: _memory(raw),
        resource.RLIMIT_CPU: round(_SECONDS + _SECONDS_A_BYTE * len(raw)),
        resource.RLIMIT_CORE: 0,
    }.items():
        with suppress(ValueError):  # A lower limit is in force already.
            resource.setrlimit(kind, (limit, limit))
    try:
        # Calamine stops at the last cell, before the checksum would be compared.
        if raw.startswith(b"PK") and zipfile.ZipFile(io.BytesIO(raw)).testzip():
            sys.exit(_CHECKSUM)
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        shown = [s.name for s in book.sheets_metadata if str(s.visible).endswith(".Visible")]
        every = (book.get_sheet_by_name(name, load_merged_cells=False) for name in shown)
        sheets = [sheet for sheet in every if sheet.height]
    except (CalamineError, zipfile.BadZipFile, zlib.error):
        sys.exit(_DAMAGED)
    text = io.StringIO()
    print(json.dumps([sheet.name for sheet in sheets]), file=text)
    rows = sheets[0].to_python(skip_empty_area=False) if sheets else []
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_shown, r) for r in rows)
    sys.stdout.buffer.write(text.getvalue().encode())


def _shown(cell: object) -> object:
    """A workbook stores the id 1352 as 1352.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


if __name__ == "__main__":
    _convert()
