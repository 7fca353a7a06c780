"""`spotwise init`."""

import logging
import os
import shlex
import textwrap
from contextlib import chdir
from pathlib import Path

from spotwise.errors import InputError, SpotwiseError
from spotwise.formats.text.output import atomic, write_tsv
from spotwise.project.config import read_keys
from spotwise.project.init.draft import Draft
from spotwise.project.init.project import draft_project
from spotwise.project.opening import open_project
from spotwise.project.settings import CONFIG, SAMPLES


def init(directory: Path, /) -> None:
    """Draft the config and sample sheet for a folder of data, and say what is left to fill in.

    Example: `spotwise init my-scans`, then `spotwise run my-scans`

    Parameters
    ----------
    directory
        Holds scans, spot tables or a matrix, and perhaps a GAL, GO files and a targets file, in
        any subfolders. No file that is already there is changed.
    """
    if not directory.is_dir():
        raise InputError(directory, "is not a folder; name the one that holds the scans or tables")
    # The readers' remarks on single files are the run's to make.
    logging.disable(logging.CRITICAL)
    try:
        with chdir(directory):
            draft, written = _draft_and_write()
            _check(draft)
    finally:
        logging.disable(logging.NOTSET)
    _show("Found", draft.found)
    _show("Please check", draft.choices)
    _show("Wrote", [str(directory / path) for path in written])
    _show("A run works without these, and does more with them", draft.optional)
    _show("To do before a run", draft.required)
    place = f"./{directory}" if str(directory).startswith("-") else str(directory)
    print(_printable(f"{'Then' if draft.required else 'Next'}: spotwise run {shlex.quote(place)}"))


def _draft_and_write() -> tuple[Draft, list[Path]]:
    has_config = os.path.lexists(CONFIG)
    keys = read_keys(CONFIG) if has_config else {}
    other_source = keys.get("matrix") or Path(str(keys.get("samples") or SAMPLES)) != SAMPLES
    if has_config and (other_source or os.path.lexists(SAMPLES)):
        return Draft(found=[f"a project, which is left as it is: {CONFIG}"]), []
    draft, written = draft_project(Path()), []
    if draft.rows:
        write_tsv(draft.sheet, SAMPLES)
        written.append(SAMPLES)
    if has_config:
        lines = [line for line in draft.config.splitlines() if line.strip()[:1] not in ("", "#")]
        wanted = f" A new one would say: {'; '.join(map(str.strip, lines))}" if lines else ""
        draft.choices.append(f"{CONFIG} is left as it is.{wanted}")
        draft.required.clear()
        draft.optional.clear()
    else:
        with atomic(CONFIG) as scratch:
            scratch.write_text(draft.config, encoding="utf-8")
        written.insert(0, CONFIG)
    return draft, written


def _check(draft: Draft) -> None:
    """Open the project as a run does."""
    try:
        project = open_project([], {})
    except SpotwiseError as error:
        draft.required.insert(0, str(error))
    else:
        draft.choices += [project.values] if project.slides and project.values else []


def _show(heading: str, lines: list[str]) -> None:
    if lines:
        print(f"{heading}:")
    for line in lines:
        print(
            textwrap.fill(
                _printable(line),
                100,
                break_on_hyphens=False,
                break_long_words=False,
                initial_indent="  - ",
                subsequent_indent="    ",
            )
        )


def _printable(text: str) -> str:
    """A file's name may hold a terminal's control codes."""
    return "".join(
        letter if letter.isprintable() else " " if letter.isspace() else "?" for letter in text
    )
