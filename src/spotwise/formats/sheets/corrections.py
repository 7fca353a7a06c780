"""The corrections file: blocks pinned and spots rejected by hand."""

import re
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from spotwise.errors import InputError
from spotwise.formats.text.encoding import read_text
from spotwise.formats.text.output import printable
from spotwise.formats.text.table import Table, read_table
from spotwise.model import Correction

_TITLES = ("slide", "action", "block", "row", "column", "x", "y")
_NOTES = ("note", "notes", "comment", "comments", "remark", "remarks", "reason")
_COMMENT = re.compile(r'(?:^\s*"?|(?<=[ \t,;])(?=#(?: |$)))#(.*)')
_QUOTED_SLIDE = re.compile(rb'(?m)^"(?:[^"\n]|"")*"(?=\t(?:pin|reject)\t)')
# No scan is 100,000 pixels long, so 412.125 can only be a decimal.
_MAYBE_THOUSANDS = r"^\+?[1-9]\d?[.,]\d{3}$"
_HASH = "\ue000"
"""Stands for a `#` in a slide's quoted name while comments are taken out."""


@dataclass(frozen=True)
class Remarked:
    """A project's corrections with all that the user wrote about them."""

    lines: tuple[tuple[str, Correction, str], ...] = ()
    """Each line's slide, its correction, and its notes and comment."""
    comments: tuple[str, ...] = ()
    """What stands on lines of its own."""


def read_corrections(path: Path, slide: str | None) -> tuple[Correction, ...]:
    """The corrections for one slide. Every line is checked, whichever slide it is for.

    A file with no `slide` column applies whole. With `slide` None, so does one that names a
    single slide.
    """
    rows = _read(path)
    names = {name for name, _ in rows}
    if slide is None and len(names) > 1:
        raise InputError(path, f"names {len(names)} slides; say which this is with --slide")
    return tuple(fix for name, fix in rows if slide is None or name in (None, slide))


def corrected_slides(path: Path) -> tuple[str, ...]:
    """The slides that a project's corrections file names, in order. It must name one a line."""
    names = [name for name, _ in _read(path)]
    if None in names:
        raise InputError(path, "has no `slide` column; a project needs one to tell slides apart")
    return tuple(dict.fromkeys(filter(None, names)))


def read_remarked(path: Path) -> Remarked:
    table = _table(path)
    text = dict(enumerate(_text(path).decode().split("\n"), 1))
    comments = {n: found[1] for n, line in text.items() if (found := _COMMENT.search(line))}
    comments = {n: line for n, line in text.items() if n < table.title_line} | comments
    comments = {n: " ".join(line.strip('" \t,;').split()) for n, line in comments.items()}
    notes = [table.text(title) for title in _NOTES if table.find(title)]
    lines = []
    for row, (slide, fix) in enumerate(_corrections(table)):
        remarks = [*(cells[row] for cells in notes), comments.pop(table.lines[row], None)]
        # A `#` left on its own would cut the note short when it is next read.
        note = " ".join(word for word in "; ".join(filter(None, remarks)).split() if word != "#")
        lines.append((slide or "", fix, re.sub(r"(?<=[,;])#(?= |$)", "", note)))
    return Remarked(tuple(lines), tuple(filter(None, comments.values())))


def as_cell(text: str) -> str:
    """Text as a cell of a corrections file, where it is read back as it is and is no formula."""
    guarded = printable(pl.LazyFrame({"text": [text]})).collect().item() or ""
    return '"' + guarded.replace('"', '""') + '"' if re.search('["#]', guarded) else guarded


def _table(path: Path) -> Table:
    return read_table(path, required=["action", "block"], typed=True, text=_text(path))


def _text(path: Path) -> bytes:
    return _QUOTED_SLIDE.sub(lambda cell: cell[0].replace(b"#", _HASH.encode()), read_text(path))


def _read(path: Path) -> list[tuple[str | None, Correction]]:
    return _corrections(_table(path))


def _corrections(table: Table) -> list[tuple[str | None, Correction]]:
    # A misspelt `row` would widen a rejection to the whole column without a word.
    known = {table.find(title) for title in (*_TITLES, *_NOTES)}
    if unknown := [title for title in table.frame.columns if title not in known]:
        raise table.error(f"`{unknown[0]}` is not one of the columns {', '.join(_TITLES)}, note")
    slides = table.text("slide", optional=True).str.replace_all(_HASH, "#", literal=True)
    if table.find("slide"):
        table.refuse(slides.is_null(), slides, "does not say which slide to correct")
    actions = table.text("action").str.to_lowercase().fill_null("")
    table.refuse(~actions.is_in(["pin", "reject"]), table.text("action"), "is not pin or reject")
    counts = [table.integers(name, optional=name != "block") for name in ("block", "row", "column")]
    for numbers in counts:
        table.refuse(numbers < 1, numbers, "is below 1, where counting starts")
    for cells in (table.text(name, optional=True) for name in ("x", "y")):
        problem = "could be a decimal or thousands; write whole pixels, with no separator"
        table.refuse(cells.str.contains(_MAYBE_THOUSANDS), cells, problem)
    place = [table.numbers(name, optional=True) for name in ("x", "y")]
    fixes = [Correction(*row) for row in pl.DataFrame([actions, *counts, *place]).iter_rows()]
    pinned: dict[tuple[str | None, int], int] = {}
    for index, (slide, fix) in enumerate(zip(slides, fixes, strict=True)):
        if fix.action == "reject":
            if (fix.x, fix.y) != (None, None):
                raise table.error("`reject` takes a block, row and column, but no x or y", index)
        elif fix.x is None or fix.y is None:
            raise table.error("`pin` needs x and y: the spot's centre, in pixels", index)
        elif (first := pinned.setdefault((slide, fix.block), index)) != index:
            problem = f"block {fix.block} is already pinned on line {table.lines[first]}; keep one"
            raise table.error(problem, index)
    return list(zip(slides, fixes, strict=True))
