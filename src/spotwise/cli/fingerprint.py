"""`spotwise fingerprint`."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.assays.fingerprint.analyse import Fingerprinting, analyse_fingerprints
from spotwise.assays.fingerprint.files import read_oligos
from spotwise.errors import InputError, SpotwiseError
from spotwise.formats.matrices.matrix import read_matrix
from spotwise.formats.text.output import refuse_overwrite, write_tsv
from spotwise.formats.text.sequences import read_transcripts


def fingerprint(
    signals: Path,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    transcripts: Path | None = None,
    oligos: Path | None = None,
) -> None:
    """Cluster clones into genes by their oligo fingerprints.

    Example: `spotwise fingerprint signals.tsv --transcripts cdna.fasta -o fingerprint`

    Parameters
    ----------
    signals
        A row for each clone and a column for each oligo: intensities, logs, or calls of 0 and 1.
    output
        The folder for `clones.tsv`, `genes.tsv`, `oligos.tsv` and `fingerprints.tsv`.
    transcripts
        A FASTA file of known cDNAs. Without it, clusters are not named.
    oligos
        A table of `oligo` and `sequence`, if the columns are not titled with sequences.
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
