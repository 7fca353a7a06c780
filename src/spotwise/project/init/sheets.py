"""A sample sheet or targets file that the folder has already."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from spotwise.formats.sheets.samples import SAMPLES, excluded_rows
from spotwise.formats.text.table import read_table
from spotwise.project.init.pairing import Row, stem


def with_samples(rows: Sequence[Row], sheet: Path) -> list[Row] | None:
    """`rows` with the samples of a sheet whose files are elsewhere or not given, in its order.

    None unless one of its columns names slides, each of them once.
    """
    table = read_table(sheet, required=[(*SAMPLES["cy3"], *SAMPLES["cy5"])], comments=True)
    slides = defaultdict[str, set[int]](set)
    for index, row in enumerate(rows):
        for name in (row.name, *(file.path.name for file in row.files.values())):
            slides[_plain(name)].add(index)
    unique = {name: min(indices) for name, indices in slides.items() if len(indices) == 1}
    samples = [table.text(titles, optional=True).fill_null("") for titles in SAMPLES.values()]
    best: tuple[int, list[int | None], list[str]] = (0, [], [])
    for column in table.frame.drop(cells.name for cells in samples if cells.name in table.frame):
        cells = column.fill_null("").to_list()
        matches = [unique.get(_plain(cell)) for cell in cells]
        found = [index for index in matches if index is not None]
        if len(set(found)) == len(found) > best[0]:
            best = len(found), matches, cells
    if not best[0]:
        return None
    result, taken = [], {row.name.casefold() for row in rows}
    lines = zip(*best[1:], *samples, excluded_rows(table), table.lines, strict=True)
    for match, cell, cy3, cy5, excluded, line in lines:
        if match is None:
            name = f"{sheet.stem} line {line}"
            row = Row(name + "_" * (name.casefold() in taken), left_out=f"no file matches `{cell}`")
        else:
            row = rows[match]
        why = row.left_out or (f"{sheet.name} excludes it" if excluded else "")
        result.append(replace(row, cy3=cy3, cy5=cy5, left_out=why))
    others = sorted(set(range(len(rows))) - set(best[1]))
    return result + [replace(rows[n], left_out=f"{sheet.name} does not list it") for n in others]


def _plain(name: str) -> str:
    return stem(Path(Path(name.replace("\\", "/")).name)).casefold()
