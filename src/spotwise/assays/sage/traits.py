"""SAGE starts from libraries, and its rule writes the expression matrix."""

from collections.abc import Sequence
from pathlib import Path

from spotwise.assays.sage.files import library_name, read_tag_counts
from spotwise.assays.sage.settings import SageSection
from spotwise.assays.traits import Assay, ProjectKeys
from spotwise.errors import SpotwiseError
from spotwise.formats.text.sequences import holds_sequences, quality_file
from spotwise.settings.groups import column_groups


def library_names(section: SageSection, keys: ProjectKeys) -> tuple[str, ...]:
    if keys.contrasts:
        raise SpotwiseError("contrasts: SAGE compares each of `sage.groups` with `reference`")
    names: list[str] = []
    for path in section.libraries:
        is_table = path.is_file() and not holds_sequences(path)
        names += read_tag_counts(path).columns[1:] if is_table else [library_name(path)]
    groups = library_groups(section, names) or names
    if keys.reference and keys.reference not in groups:
        known = ", ".join(dict.fromkeys(filter(None, groups)))
        raise SpotwiseError(f"reference: `{keys.reference}` is none of: {known}")
    return tuple(names)


def library_groups(section: SageSection, names: Sequence[str]) -> list[str]:
    """The group of each library, or none if the config names no groups."""
    try:
        return column_groups(names, section.groups) if section.groups else []
    except SpotwiseError as error:
        problem = str(error).replace("matrix.", "sage.").replace("the matrix", "the project")
        raise SpotwiseError(problem.replace("column", "library")) from None


def files_read(section: SageSection) -> list[Path]:
    """The section's files in order, and the qualities that are read from beside them."""
    return [*section.files.values(), *filter(None, map(quality_file, section.libraries))]


ASSAY = Assay(own_samples=library_names, clusters=True)
