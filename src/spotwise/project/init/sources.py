"""Which of a folder's files hold the measurements: scans, spot tables or a matrix."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from spotwise.errors import InputError
from spotwise.formats.matrices.matrix import read_matrix
from spotwise.project.init.columns import limma_columns
from spotwise.project.init.draft import Draft, counted, listed
from spotwise.project.init.pairing import Row, slides_of
from spotwise.project.init.survey import File, Kind, Survey
from spotwise.settings.tables import MatrixSettings
from spotwise.steps.matrix import read_log2

_PREVIEW = re.compile(r"(?i)preview|thumb|overlay|composite|screenshot")
_TAKEN_FOR_PREVIEWS = (
    "Taken for previews beside better data, {} not used: {}. If any is a slide of its own, run "
    "`spotwise init` on a folder of only such pictures."
)
_MAX_MATRICES = 6


@dataclass(frozen=True)
class Slides:
    rows: list[Row]
    tables: dict[str, str] = field(default_factory=dict)
    """The settings that name the columns of their spot tables."""


def find_slides(files: Survey, draft: Draft) -> Slides:
    """Scans go before the tables that were made from them, unless they are only a few of those."""
    scans, previews = _without_previews(files)
    from_scans, copies = slides_of(scans)
    from_tables, twins = slides_of(files[Kind.SPOTS])
    tables = Slides(from_tables) if from_tables else _tables(files)
    if len(from_scans) >= len(tables.rows):
        slides = Slides(from_scans)
        others = files[Kind.SPOTS] + files[Kind.NUMBERS] if from_scans else []
        unused = "The scans are measured afresh, so {} not used: {}."
    else:
        slides, others, copies = tables, scans, twins
        unused = "More slides have a spot table than a scan, so {} not used: {}."
    unknown = files[Kind.NUMBERS] if slides is tables and from_tables else []
    for group, noun, text in (
        (unknown, "other table", "Beside the spot tables, {} not used: {}."),
        (others, "table" if slides is not tables else "scan", unused),
        (previews, "picture", _TAKEN_FOR_PREVIEWS),
        (copies, "file", "Named like another slide's files, {} not used: {}."),
    ):
        if group:
            subject = f"{counted(group, noun)} {'is' if len(group) == 1 else 'are'}"
            draft.choices.append(text.format(subject, listed(file.path for file in group)))
    return replace(slides, rows=_of_one_kind(slides.rows))


def _without_previews(files: Survey) -> tuple[list[File], list[File]]:
    """JPEG and 8-bit pictures count as scans only where nothing better holds measurements."""
    named = [file for file in files[Kind.SCAN] if not _PREVIEW.search(str(file.path))]
    tiffs = [file for file in named if not re.search(r"(?i)\.(png|jpe?g)$", file.path.name)]
    if any(not (file.rough or file.fault) for file in named):
        scans = [file for file in tiffs or named if not file.rough]
    elif tiffs or files[Kind.SPOTS] or (files[Kind.NUMBERS] and not files[Kind.LAYOUT]):
        scans = tiffs
    else:
        scans = named or files[Kind.SCAN]
    kept = {file.path for file in scans}
    return scans, [file for file in files[Kind.SCAN] if file.path not in kept]


def _tables(files: Survey) -> Slides:
    """Tables of no known program, if their titles or their number show that they are slides."""
    alike: dict[tuple[str, ...], list[File]] = {}
    for file in files[Kind.NUMBERS]:
        alike.setdefault(file.titles, []).append(file)
    for titles, group in sorted(alike.items(), key=lambda item: -len(item[1])):
        keys, names = limma_columns(titles) or ({}, [])
        if names and len(group) == 1 and not files[Kind.SCAN]:
            rows = [Row(name, {"file": replace(group[0], dyes=("red", "green"))}) for name in names]
            return Slides(rows, keys)
        measures = any(re.search(r"(?i)spot|background|bkg|mean|median|signal", t) for t in titles)
        if (keys and not names) or (measures and len(group) > 1):
            dyes = ("red", "green") if keys else ()
            return Slides(slides_of([replace(file, dyes=dyes) for file in group])[0], keys)
    return Slides([])


def _of_one_kind(rows: list[Row]) -> list[Row]:
    """Ratios and one-channel signals cannot share a matrix, so the fewer are left out."""
    ratios = Counter(row.channels > 1 for row in rows if not row.left_out)
    usual = ratios[True] >= ratios[False]
    why = "it has one channel, and the others two" if usual else "the others have one channel"
    return [
        row if row.left_out or (row.channels > 1) == usual else replace(row, left_out=why)
        for row in rows
    ]


def find_matrix(root: Path, candidates: list[File], draft: Draft) -> list[str]:
    """Set the matrix with the most values. If none can be read, return the reasons."""
    largest = sorted(candidates, key=lambda file: -(root / file.path).stat().st_size)
    shapes, faults = {}, []
    for file in largest[:_MAX_MATRICES]:
        try:
            genes, columns = read_matrix(root / file.path).shape
            shapes[file.path] = genes, columns - 1
        except InputError as error:
            faults.append(str(error))
    if not shapes:
        return faults
    path = min(shapes, key=lambda path: (-shapes[path][0] * shapes[path][1], len(path.name)))
    draft.found.append("a matrix of {:,} genes by {:,} samples: {}".format(*shapes[path], path))
    draft.set("A finished matrix, with a row for each gene.", {"matrix": {"file": str(path)}})
    draft.sections[-1] += (
        "  # scale: log2        # or log10, ln, linear, signed_fold; by default the values decide\n"
        "  # groups: {control: [wt*], treated: [drug1, drug2]}\n"
    )
    if others := [file.path for file in largest if file.path != path]:
        draft.choices.append(f"The largest matrix is used, and not {listed(others)}.")
    try:
        read_log2(root / path, MatrixSettings())
    except InputError as error:
        draft.required.append(str(error))
    draft.optional.append("To test for changes, list the replicates' columns in `matrix.groups`.")
    return []
