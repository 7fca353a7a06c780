"""`spotwise chip`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.assays.chip.settings import ChipSettings
from spotwise.cli.flags import Names, Output, VerdictsFile
from spotwise.settings.tables import MatrixSettings
from spotwise.steps import chip as step
from spotwise.steps.measured import slide_names
from spotwise.steps.sheet import slides_from_flags


def chip(
    tables: list[Path],
    /,
    *,
    output: Output,
    positions: Annotated[list[Path] | None, Parameter(negative=())] = None,
    genes: Path | None = None,
    slides: Names = None,
    cy3: Names = None,
    cy5: Names = None,
    reference: str | None = None,
    verdicts: VerdictsFile = None,
    keep_normalization: Annotated[bool, Parameter(negative=())] = False,
    settings: Annotated[ChipSettings | None, Parameter(name="*")] = None,
    values: Annotated[MatrixSettings | None, Parameter(name="*")] = None,
) -> None:
    """Find the regions that a protein binds, from ChIP-chip ratios.

    Example: `spotwise chip slide.txt --cy3 input --cy5 H3K4me3 --genes genes.gff -o chip`

    Parameters
    ----------
    tables
        Two-channel spot tables, one a slide; or one table of ratios with a column a sample.
    output
        The folder for regions.tsv, regions.bed, probes.tsv and tracks/SAMPLE.bedGraph.
    positions
        A table of `id` (or `block`, `row` and `column`), `chromosome` and `position`, a NimbleGen
        pos file or a BED file. Repeat it for a set of designs. It is not needed where the tables
        give positions themselves.
    genes
        A GFF, GTF or BED file, or a table of `gene`, `chromosome`, `start`, `end` and `strand`.
    slides
        A slide's name. Repeat it for each table, in order. By default, the file's name.
    cy3
        The sample in green. Repeat it for each table, in order. By default, the reference.
    cy5
        The sample in red, likewise.
    reference
        The input DNA. By default, the sample that is named like it or is on every slide.
    keep_normalization
        Take the ratios of `spotwise normalize` as they are. By default its raw ratios are taken
        and only centred, since loess flattens real changes.
    """
    step.chip(
        slides_from_flags(tables, slides or slide_names(tables), cy3, cy5),
        output=output,
        positions=positions,
        genes=genes,
        reference=reference,
        verdicts=verdicts,
        keep_normalization=keep_normalization,
        settings=settings,
        values=values,
    )
