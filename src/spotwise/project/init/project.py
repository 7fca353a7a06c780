"""Decide what a folder's project is."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from spotwise.errors import InputError, SpotwiseError
from spotwise.formats.sheets.samples import UNKNOWN_DYE, read_samples
from spotwise.formats.spot_tables.foreign import read_foreign
from spotwise.project.init.companions import find_go, find_layout
from spotwise.project.init.draft import Draft, counted, listed
from spotwise.project.init.pairing import Row
from spotwise.project.init.sheets import with_samples
from spotwise.project.init.sources import Slides, find_matrix, find_slides
from spotwise.project.init.survey import File, Kind, Survey, identify, survey
from spotwise.project.settings import SAMPLES
from spotwise.settings.tables import TableSettings

_PASSED_OVER = {
    Kind.ARCHIVE: "Not looked into, so unpack any that hold data: {}.",
    Kind.BAD_NAME: "Not used, since a table cannot hold the name; rename {}.",
    Kind.PROJECT: "Not looked into, having a config of its own: {}.",
}


def draft_project(root: Path) -> Draft:
    files, draft = survey(root), Draft()
    for kind, text in _PASSED_OVER.items():
        if files[kind]:
            draft.choices.append(text.format(listed(file.path for file in files[kind])))
    if unread := [file.path for file in files[Kind.OTHER] if file.fault]:
        draft.choices.append(f"Empty or unreadable, and not used: {listed(unread)}.")
    before = list(draft.choices)
    slides = find_slides(files, draft)
    sheet, own = _own_sheet(root, files, slides)
    if own is not None:
        if {_paths(row) for row in own} != {_paths(row) for row in slides.rows}:
            draft.choices[:] = before
        slides = _as_listed(sheet, own, slides, draft)
    elif slides.rows:
        draft.rows = _drafted_rows(root, files[Kind.SHEET], slides.rows, draft)
        slides = Slides(draft.rows, slides.tables)
    else:
        faults = find_matrix(root, files[Kind.NUMBERS], draft)
        if not draft.sections:
            raise _nothing_found(root, files, [*faults[:3], *draft.choices])
    if usable := [row for row in slides.rows if not row.left_out]:
        _describe(usable, draft)
    if rows := usable or [row for row in slides.rows if row.files]:
        first = next(iter(rows[0].files.values()))
        layout = find_layout(root, files, first, draft, named="id" in slides.tables)
        if first.kind is Kind.SCAN:
            _scan_settings(rows, draft)
        else:
            _table_settings(root, rows[0], slides.tables, layout, draft)
        draft.offer("The sample that the others are compared with.", {"reference": "control"})
    draft.offer(
        "Clusterings, under names of your choice. `auto` finds the number of clusters itself.",
        {"clusters": {"auto": {}, "mine": {"method": "kmeans", "k": 6}}},
    )
    find_go(root, files, draft)
    return draft


def _paths(row: Row) -> frozenset[Path]:
    return frozenset(file.path for file in row.files.values())


def _own_sheet(root: Path, files: Survey, slides: Slides) -> tuple[Path, list[Row] | None]:
    """The one sheet that works as it is, and its slides. config/samples.tsv always counts."""
    known = {file.path: file for group in files.values() for file in group}
    standard = (root / SAMPLES).exists() or (root / SAMPLES).is_symlink()
    one_table = TableSettings.model_validate(slides.tables).one_table
    working: dict[Path, list[Row]] = {}
    for sheet in [SAMPLES] if standard else [file.path for file in files[Kind.SHEET]]:
        with suppress(InputError):
            rows = []
            for slide in read_samples(root / sheet, root, one_table=one_table):
                titles = [f"file_{dye}" for dye in slide.dyes] if slide.dyes else ["file"]
                paths = [p.relative_to(root) if p.is_relative_to(root) else p for p in slide.files]
                own = [known.get(path) or identify(root / path, path) for path in paths]
                by_title = dict(zip(titles, own, strict=True))
                rows.append(Row(slide.name, by_title, slide.cy3 or "", slide.cy5 or ""))
            working[sheet] = rows
    if standard:
        return SAMPLES, working.get(SAMPLES, [])
    return working.popitem() if len(working) == 1 else (SAMPLES, None)


def _as_listed(sheet: Path, rows: list[Row], found: Slides, draft: Draft) -> Slides:
    draft.found.append(f"a sample sheet, used as it is: {sheet}")
    draft.set("The sample sheet, with a row for each slide.", {"samples": str(sheet)})
    if not rows:
        return found
    paths = {path for row in rows for path in _paths(row)}
    if others := sorted({path for row in found.rows for path in _paths(row)} - paths):
        draft.choices.append(f"Not used, since {sheet} leaves them out: {listed(others)}.")
    return Slides(rows, found.tables if len(others) < len(found.rows) else {})


def _drafted_rows(root: Path, sheets: list[File], rows: list[Row], draft: Draft) -> list[Row]:
    matched = {}
    for sheet in sheets:
        with suppress(InputError):
            if named := with_samples(rows, root / sheet.path):
                matched[sheet.path] = named
    if len(matched) == 1:
        path, rows = matched.popitem()
        draft.found.append(f"each slide's samples, matched by its name: {path}")
    elif len(matched) > 1:
        draft.offer("In place of the drafted sheet.", *({"samples": str(p)} for p in matched))
        draft.choices.append(
            f"Several sheets name the samples, so none is used: {listed(matched)}."
        )
    elif sheets:
        names = listed(sheet.path for sheet in sheets)
        draft.choices.append(f"Not used as the sample sheet, since no row fits a slide: {names}.")
    remarks = defaultdict[tuple[str, str], list[str]](list)
    for row in rows:
        remarks["Excluded" if row.left_out else "In", row.left_out or row.note].append(row.name)
    draft.choices += [f"{how} {listed(who)}: {why}." for (how, why), who in remarks.items() if why]
    return rows


def _describe(rows: list[Row], draft: Draft) -> None:
    files = [file for row in rows for file in row.files.values()]
    programs = sorted({file.program for file in files} - {""})
    what = "scans" if files[0].kind is Kind.SCAN else "spot tables"
    what += f" from {', '.join(programs)}" if programs else ""
    example = ", ".join(f"{title} {file.path}" for title, file in rows[0].files.items())
    draft.found.insert(0, f"{counted(rows, 'slide')} as {what}, such as {rows[0].name}: {example}")
    prints = sorted({file.print_run for file in files} - {""})
    if len(programs) > 1 or len(prints) > 1:
        draft.choices.append(
            f"The tables come from {listed(programs if len(programs) > 1 else prints)}; "
            "exclude any that belong to another experiment."
        )
    if any(row.cy3 or row.cy5 for row in rows):
        return
    if any(row.channels > 1 for row in rows):
        draft.optional.append(
            "Name the sample in each dye, under cy3 and cy5 in the sheet. Until then each slide is "
            "a column of log2 red over green: no dye swap is turned over, and no gene is tested."
        )
    elif all(row.channels for row in rows):
        draft.optional.append(
            "Each file is taken for a one-channel slide. Name its sample under cy5 in the sheet, "
            "so that replicates are merged and genes are tested."
        )


def _scan_settings(rows: list[Row], draft: Draft) -> None:
    stacks = [file for row in rows for file in row.files.values() if len(file.dyes) > 1]
    if untold := [file.path for file in stacks if None in file.dyes]:
        draft.offer("The dye of each page, in order.", {"scan": {"dyes": "red,green"}})
        draft.required.append(
            f"Set `scan.dyes`: nothing says which page is red in {listed(untold)}."
        )


def _table_settings(
    root: Path, row: Row, keys: dict[str, str], layout: Path | None, draft: Draft
) -> None:
    """Read one slide, to learn now what a run would stop at."""
    first = next(iter(row.files.values()))
    if keys:
        draft.set("The columns of the spot tables.", {"tables": keys})
        draft.choices.append("The columns R and G are read as Cy5 and Cy3; `tables` has the rest.")
    elif not first.program:
        example = dict.fromkeys(("red", "green", "red_background", "green_background"), "TITLE")
        draft.offer("The columns of the spot tables.", {"tables": example | {"key": "TITLE"}})
        draft.required.append(
            f"Under `tables`, name the columns of `red` and `green`, or of `signal`, and the one "
            f"that labels the spots. {first.path} has {listed(filter(None, first.titles), 12)}."
        )
        return
    if any(title.startswith(UNKNOWN_DYE) for title in row.files):
        return
    dyes = [title.removeprefix("file_") for title in row.files if title != "file"]
    settings = TableSettings.model_validate(keys | {"dyes": dyes or None})
    paths = [root / file.path for file in row.files.values()]
    try:
        read_foreign(paths, settings, layout=layout and root / layout, slide=row.name)
    except SpotwiseError as error:
        if "`dyes`" in str(error):
            draft.offer(
                "The dye of each channel, in order.", {"tables": {"dyes": ["green", "red"]}}
            )
        draft.required.append(str(error))


def _nothing_found(root: Path, files: Survey, hints: list[str]) -> InputError:
    if layouts := files[Kind.LAYOUT]:
        hints.append(f"It has only {counted(layouts, 'layout')}.")
    if (root / "results").is_dir():
        hints.append(
            "results/ is not looked into, since a run writes there; rename it if it is data."
        )
    problem = "holds no scan, spot table or matrix that spotwise can use, so nothing was written."
    return InputError(root.absolute(), "\n  ".join([problem, *hints]))
