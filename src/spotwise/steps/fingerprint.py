"""The step `fingerprint`, from files to files."""

from dataclasses import fields
from pathlib import Path

from spotwise.assays.fingerprint.analysis import Fingerprinting, analyse_fingerprints
from spotwise.assays.fingerprint.files import read_oligos
from spotwise.errors import InputError, SpotwiseError
from spotwise.formats.matrices.matrix import read_matrix
from spotwise.formats.text.output import refuse_overwrite, write_tsv
from spotwise.formats.text.sequences import read_transcripts


def fingerprint(
    signals: Path, *, output: Path, transcripts: Path | None = None, oligos: Path | None = None
) -> None:
    """Cluster clones into genes by their oligo fingerprints.

    `spotwise fingerprint --help` explains the parameters.
    """
    paths = {field.name: output / f"{field.name}.tsv" for field in fields(Fingerprinting)}
    refuse_overwrite(paths.values(), [signals, transcripts, oligos])
    matrix = read_matrix(signals)
    known = read_transcripts(transcripts) if transcripts else None
    probes = read_oligos(oligos) if oligos else None
    try:
        result = analyse_fingerprints(matrix, transcripts=known, oligos=probes)
    except SpotwiseError as error:
        raise InputError(signals, str(error)) from None
    for name, path in paths.items():
        write_tsv(getattr(result, name), path)
