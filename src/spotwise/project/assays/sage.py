"""SAGE starts from libraries, and its rule writes the expression matrix."""

from pathlib import Path

from spotwise.assays.sage.files import library_name, read_tag_counts
from spotwise.errors import SpotwiseError
from spotwise.formats.text.sequences import holds_sequences, quality_file
from spotwise.project.assays import Assay
from spotwise.project.contrasts import column_groups
from spotwise.project.settings import Config
from spotwise.workflow.checksums import file_checksum
from spotwise.workflow.flags import flags, setting_flags


def library_names(config: Config) -> tuple[str, ...]:
    assert config.sage
    if config.contrasts:
        raise SpotwiseError("contrasts: SAGE compares each of `sage.groups` with `reference`")
    names: list[str] = []
    for path in config.sage.libraries:
        is_table = path.is_file() and not holds_sequences(path)
        names += read_tag_counts(path).columns[1:] if is_table else [library_name(path)]
    groups = _groups(config, tuple(names)) or names
    if config.reference and config.reference not in groups:
        known = ", ".join(dict.fromkeys(filter(None, groups)))
        raise SpotwiseError(f"reference: `{config.reference}` is none of: {known}")
    return tuple(names)


def sage_flags(config: Config, names: tuple[str, ...]) -> list[str]:
    assert config.sage
    design = flags(groups=_groups(config, names), reference=config.reference)
    return design + setting_flags(config.sage, without=("libraries", "groups"))


def sage_sources(config: Config) -> list[str]:
    """The files in order, and the qualities that are read from beside them."""
    assert config.sage
    files: list[Path | None] = [*config.sage.files.values()]
    files += map(quality_file, config.sage.libraries)
    return list(map(file_checksum, filter(None, files)))


def _groups(config: Config, names: tuple[str, ...]) -> list[str]:
    assert config.sage
    try:
        return column_groups(names, config.sage.groups) if config.sage.groups else []
    except SpotwiseError as error:
        problem = str(error).replace("matrix.", "sage.").replace("the matrix", "the project")
        raise SpotwiseError(problem.replace("column", "library")) from None


ASSAY = Assay(own_samples=library_names, clusters=True)
