"""`spotwise protein`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.assays.protein.settings import ProteinSettings
from spotwise.cli.flags import Names, Output, VerdictsFile
from spotwise.steps import protein as step
from spotwise.steps.measured import slide_names
from spotwise.steps.sheet import slides_from_flags


def protein(
    tables: list[Path],
    /,
    *,
    slides: Names = None,
    verdicts: VerdictsFile = None,
    series: Path | None = None,
    output: Output,
    settings: Annotated[ProteinSettings | None, Parameter(name="*", negative=())] = None,
) -> None:
    """Find the hits on protein arrays, or reduce dilution series to one level a sample.

    Example: `spotwise protein serum1.gpr serum2.gpr --negative "GST*" -o protein`

    Example: `spotwise protein Akt.tsv GAPDH.tsv --dilutions 1,2,4,8,16 --loading GAPDH -o protein`

    Parameters
    ----------
    tables
        One a slide: GenePix results or the like, or a table from `spotwise extract` or `import`.
    slides
        A slide's name. Repeat it for each table, in order. By default, the file's.
    series
        In place of --dilutions: a table of `id`, or `block row column`, then `sample dilution`.
    output
        The folder for the results: `hits.tsv` or, from dilutions, `levels.tsv` and `matrix.tsv`.
    """
    step.protein(
        slides_from_flags(tables, slides or slide_names(tables), None, None),
        verdicts=verdicts,
        series=series,
        output=output,
        settings=settings,
    )
