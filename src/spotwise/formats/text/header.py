"""Where a text table's titles are, and what separates its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median_high

from spotwise.errors import InputError

Name = str | tuple[str, ...]
"""A column's title, or its aliases with the preferred one first."""

_SEPARATORS = "\t;,"
_MAX_PREAMBLE = 20_000
_SAMPLE = 200


@dataclass(frozen=True)
class Header:
    line: int
    separator: str
    titles: list[str]
    """With any empty ones at the end."""


def aliases(name: Name) -> tuple[str, ...]:
    return (name,) if isinstance(name, str) else name


def title_key(title: str) -> str:
    """What two spellings of a title share: `File Red` and `file_red` are one column."""
    return re.sub(r"[\s_.#-]", "", title).casefold()


def split_line(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # one cell longer than any title
        cells = [line]
    return [cell.strip() for cell in cells]


def extent(cells: Sequence[str]) -> int:
    """The number of cells up to the last that holds something."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1]), 0)


def find_header(text: bytes, required: Sequence[Name], path: Path) -> Header:
    """Find the first line with the required titles or, with none given, that spans the table."""
    if next(_lines(text), None) is None:
        raise InputError(path, "the file is empty")
    return _by_titles(text, required, path) if required else _by_shape(text)


def _lines(text: bytes) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(io.BytesIO(text), 1):
        if line.strip(b' \t\n,;"'):
            yield number, line.decode().rstrip("\n")


def _by_titles(text: bytes, required: Sequence[Name], path: Path) -> Header:
    wanted = {name: {title_key(alias) for alias in aliases(name)} for name in required}
    nearest: tuple[list[Name], int, list[str]] | None = None
    for number, line in islice(_lines(text), _MAX_PREAMBLE):
        squeezed = title_key(line)
        if nearest and not any(key in squeezed for keys in wanted.values() for key in keys):
            continue
        for separator in sorted(_SEPARATORS, key=lambda mark: mark not in line):
            titles = split_line(line, separator)
            found = set(map(title_key, titles))
            missing = [name for name, keys in wanted.items() if not keys & found]
            if not missing:
                return Header(number, separator, titles)
            if nearest is None or len(missing) < len(nearest[0]):
                nearest = missing, number, titles
    assert nearest is not None
    missing, number, titles = nearest
    lacking = ", ".join(f"`{aliases(name)[0]}`" for name in missing)
    seen = ", ".join(filter(None, titles))[:200]
    raise InputError(
        path,
        f"no column is titled {lacking} (found: {seen}); "
        "the table needs a line of titles, separated by tabs, commas or semicolons",
        line=number,
    )


def _by_shape(text: bytes) -> Header:
    lines = list(islice(_lines(text), _SAMPLE))
    lines = [(n, line) for n, line in lines if not line.startswith(("# ", "##"))] or lines
    splits = {mark: [split_line(line, mark) for _, line in lines] for mark in _SEPARATORS}

    def fit(separator: str) -> tuple[bool, bool, int]:
        widths = [len(cells) for cells in splits[separator]]
        divides = median_high(widths) > 1
        # Commas and semicolons also occur inside cells; tabs do not.
        return divides, divides and separator == "\t", max(Counter(widths).values())

    separator = max(_SEPARATORS, key=fit)
    rows = splits[separator]
    width = median_high(map(extent, rows))
    for index, titles in enumerate(rows):
        # A line one cell short heads row names, unless the real titles follow it.
        below = rows[index + 1] if index + 1 < len(rows) else []
        heads_numbers = any(re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?|NA", cell) for cell in below)
        if extent(titles) >= width or (extent(titles) == width - 1 > 1 and heads_numbers):
            break
    return Header(lines[index][0], separator, titles)
