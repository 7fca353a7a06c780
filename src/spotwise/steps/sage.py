"""The step `sage`, from files to files."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path

from spotwise.assays.sage.analysis import Sage, analyse_sage
from spotwise.assays.sage.files import library_name, read_tag_counts
from spotwise.assays.sage.settings import SageSettings
from spotwise.assays.sage.tags import Library, library_from_counts, library_from_reads
from spotwise.errors import InputError, SpotwiseError, unused_setting
from spotwise.formats.text.output import refuse_overwrite, write_tsv
from spotwise.formats.text.sequences import holds_sequences, read_sequences, read_transcripts


def sage(
    libraries: list[Path],
    *,
    output: Path,
    transcripts: Path | None = None,
    groups: Sequence[str] | None = None,
    reference: str | None = None,
    expression: Path | None = None,
    settings: SageSettings | None = None,
) -> None:
    """Count SAGE tags, map them to genes and compare libraries.

    `spotwise sage --help` explains the parameters.
    """
    settings = settings or SageSettings()
    paths = {field.name: output / f"{field.name}.tsv" for field in fields(Sage)}
    paths["expression"] = expression or paths["expression"]
    refuse_overwrite(paths.values(), [*libraries, transcripts])
    for_reads = settings.model_dump(
        include={"min_quality", "repeated_ditags"}, exclude_defaults=True
    )
    for key in for_reads if not any(map(holds_sequences, libraries)) else ():
        unused_setting(f"`{key}` is for reads, and these are tag counts; remove it")
    named: dict[str, Library] = {}
    for path in libraries:
        for name, library in _read(path, settings):
            if named.setdefault(name, library) is not library:
                raise InputError(path, f"there is already a library named `{name}`; rename one")
    known = read_transcripts(transcripts) if transcripts else None
    result = analyse_sage(named, settings, transcripts=known, groups=groups, reference=reference)
    for name, path in paths.items():
        write_tsv(getattr(result, name), path)


def _read(path: Path, settings: SageSettings) -> Iterator[tuple[str, Library]]:
    if not holds_sequences(path):
        tags, *columns = read_tag_counts(path)
        yield from ((one.name, library_from_counts(tags, one, settings)) for one in columns)
        return
    reads = read_sequences(path)
    asked = settings.min_quality not in (0, SageSettings().min_quality)
    if asked and not reads["quality"].count():
        unused_setting(f"{path} has no qualities for `min_quality`; give its .qual file or FASTQ")
    try:
        yield library_name(path), library_from_reads(reads, settings)
    except SpotwiseError as error:
        raise InputError(path, str(error)) from None
