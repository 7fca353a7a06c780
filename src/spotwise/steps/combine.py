"""The step `combine`, from files to files."""

from collections.abc import Sequence
from pathlib import Path

from spotwise.expression.combine import combine_slides
from spotwise.formats.text.output import refuse_overwrite, write_tsv
from spotwise.model import Slide
from spotwise.settings.expression import BetweenSettings
from spotwise.settings.model import CombineSettings
from spotwise.steps.sheet import read_experiment


def combine(
    slides: Sequence[Slide],
    *,
    reference: str | None = None,
    verdicts: Path | None = None,
    output: Path,
    slides_table: Path | None = None,
    between: BetweenSettings | None = None,
    settings: CombineSettings | None = None,
) -> None:
    """Merge normalised slides into a gene-by-sample matrix.

    `spotwise combine --help` explains the parameters. Each slide's file is its table.
    """
    normalized = [slide.files[0] for slide in slides]
    refuse_overwrite([output, slides_table], normalized)
    experiment = read_experiment(slides, reference, verdicts, between, settings)
    write_tsv(combine_slides(experiment), output)
    if slides_table:
        write_tsv(experiment.slides, slides_table)
