"""`spotwise sage`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.assays.sage.settings import SageSettings
from spotwise.cli.flags import Names, Output
from spotwise.steps import sage as step


def sage(
    libraries: list[Path],
    /,
    *,
    output: Output,
    transcripts: Path | None = None,
    groups: Names = None,
    reference: str | None = None,
    expression: Path | None = None,
    settings: Annotated[SageSettings | None, Parameter(name="*")] = None,
) -> None:
    """Count SAGE tags, map them to genes and compare libraries.

    Example: `spotwise sage normal.fastq tumour.fastq --transcripts mrna.fasta -o sage`

    Parameters
    ----------
    libraries
        Concatemer reads (FASTA, FASTQ, or a zip file or folder of them), or tables of tag counts.
    output
        The folder for `libraries.tsv`, `tags.tsv`, `transcripts.tsv`, `counts.tsv`,
        `differential.tsv` and `expression.tsv`.
    transcripts
        A FASTA file of mRNA or cDNA sequences. Without it, tags are not mapped to genes.
    groups
        A library's group of replicates. Repeat it for each, in order; `--groups=` leaves one out.
    reference
        The group or library that the others are compared with. By default, the first.
    expression
        Another place for `expression.tsv`, the log2 matrix for `spotwise cluster`.
    """
    step.sage(
        libraries,
        output=output,
        transcripts=transcripts,
        groups=groups,
        reference=reference,
        expression=expression,
        settings=settings,
    )
