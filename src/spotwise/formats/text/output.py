"""Outputs that appear whole or not at all, and whose text stays text."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import polars.selectors as cs

from spotwise.errors import SpotwiseError

_FORMULA = r"['\s]*[=+@-]"
_HARMLESS = r"^[-+]?[\d.]*$"
GUARDED = rf"^'({_FORMULA})"
"""A cell that was written with a leading `'` so that no spreadsheet runs it. Readers drop it."""

DIGITS = 7
"""Significant digits of a written number."""

Watcher = Callable[[Path, Path | None], None]
_watchers: list[Watcher] = []


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.getpid()}.partial.{path.name}")
    try:
        yield scratch
        for watcher in _watchers:
            watcher(path, scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def discard(path: Path) -> None:
    """Delete an earlier output that this run will not replace."""
    for watcher in _watchers:
        watcher(path, None)
    path.unlink(missing_ok=True)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Call `watcher` before any thread changes an output, with its path and any new content's."""
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


def left_scratch(folder: Path) -> list[Path]:
    """The scratch files of `atomic` that a killed process left in a folder or below it."""
    found = folder.rglob(".*.partial.*")
    return [path for path in found if re.match(r"\.\d+\.partial\.", path.name)]


def refuse_overwrite(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Raise if an output is an input or another output. `None` stands for no file."""
    sources = [path for path in inputs if path is not None and path.exists()]
    taken = set()
    for output in filter(None, outputs):
        if output.resolve() in taken:
            raise SpotwiseError(f"{output} is named for both outputs; give each its own name")
        taken.add(output.resolve())
        if output.exists() and any(map(output.samefile, sources)):
            raise SpotwiseError(f"{output} is also an input; choose another name for the output")


def write_tsv(frame: pl.DataFrame, path: Path) -> None:
    """Write a result table. A missing value is an empty cell."""
    titles = {title: _guard_title(title) for title in frame.columns}
    with atomic(path) as scratch, scratch.open("wb") as file:
        printable(frame.lazy()).rename(titles).sink_csv(file, separator="\t")


def printable(frame: pl.LazyFrame) -> pl.LazyFrame:
    """Round the numbers, and guard the text that a spreadsheet would run as a formula."""
    text = (cs.string() | cs.categorical() | cs.enum()).cast(pl.String)
    runs = text.str.contains(f"^{_FORMULA}") & ~text.str.contains(_HARMLESS)
    return frame.with_columns(
        cs.float().cast(pl.Float64),
        pl.when(runs).then("'" + text).when(text != "").then(text).name.keep(),
    ).map_batches(rounded, streamable=True)


def rounded(frame: pl.DataFrame) -> pl.DataFrame:
    """Float64 columns to `DIGITS` significant digits, with null for NaN."""
    numbers = pl.col(pl.Float64)
    frame = frame.with_columns(numbers.fill_nan(None).round_sig_figs(DIGITS))
    # Polars scales by a power of ten, which is not exact this far from 1 and leaves stray digits.
    far = (numbers.abs() >= 10**DIGITS) | numbers.abs().is_between(0, 1e-15, closed="none")
    mended = []
    for marks in frame.select(far):
        if marks.any():
            cells = frame[marks.name].clone()
            exact = [float(f"{number:.{DIGITS}g}") for number in cells.filter(marks)]
            mended.append(cells.scatter(marks.alias("far").arg_true(), exact))
    return frame.with_columns(mended)


def _guard_title(title: str) -> str:
    return f"'{title}" if re.match(_FORMULA, title) and not re.match(_HARMLESS, title) else title
