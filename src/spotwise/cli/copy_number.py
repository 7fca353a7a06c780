"""`spotwise copy-number`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.assays.copy_number.settings import CopyNumberSettings
from spotwise.cli.flags import Names, Output, VerdictsFile
from spotwise.settings.tables import MatrixSettings
from spotwise.steps import copy_number as step
from spotwise.steps.measured import slide_names
from spotwise.steps.sheet import slides_from_flags


def copy_number(
    tables: list[Path],
    /,
    *,
    output: Output,
    positions: Annotated[list[Path] | None, Parameter(negative=())] = None,
    slides: Names = None,
    cy3: Names = None,
    cy5: Names = None,
    reference: str | None = None,
    verdicts: VerdictsFile = None,
    keep_normalization: Annotated[bool, Parameter(negative=())] = False,
    settings: Annotated[CopyNumberSettings | None, Parameter(name="*")] = None,
    values: Annotated[MatrixSettings | None, Parameter(name="*")] = None,
) -> None:
    """Find gains and losses along the genome in array CGH ratios.

    Example: `spotwise copy-number tumour.gpr --cy3 tumour --cy5 normal --positions clones.tsv
    -o copy_number`

    Parameters
    ----------
    tables
        Two-channel spot tables, one a slide; or one table of ratios with a column a sample.
    output
        The folder for segments.tsv, segments.seg, changes.bed and probes.tsv.
    positions
        A table of `id` (or `block`, `row` and `column`), `chromosome` and `position`, a NimbleGen
        pos file or a BED file. Repeat it for a set of designs. It is not needed where the tables
        give positions themselves.
    slides
        A slide's name. Repeat it for each table, in order. By default, the file's name.
    cy3
        The sample in green. Repeat it for each table, in order. By default, the reference.
    cy5
        The sample in red, likewise.
    reference
        The normal DNA. By default, the sample that is named like it or is on every slide.
    keep_normalization
        Take the ratios of `spotwise normalize` as they are. By default its raw ratios are taken
        and only centred, since loess flattens real changes.
    """
    step.copy_number(
        slides_from_flags(tables, slides or slide_names(tables), cy3, cy5),
        output=output,
        positions=positions,
        reference=reference,
        verdicts=verdicts,
        keep_normalization=keep_normalization,
        settings=settings,
        values=values,
    )
