"""The step `model`, from files to files."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from spotwise.formats.results.stages import write_model
from spotwise.formats.text.output import refuse_overwrite
from spotwise.model import Slide
from spotwise.settings.expression import BetweenSettings
from spotwise.settings.model import CombineSettings, DifferentialSettings
from spotwise.steps.sheet import read_experiment


def model(
    slides: Sequence[Slide],
    *,
    reference: str | None = None,
    verdicts: Path | None = None,
    output: Path,
    between: BetweenSettings | None = None,
    combine: CombineSettings | None = None,
    settings: DifferentialSettings | None = None,
) -> None:
    """Read and weigh the slides once, for any number of contrasts.

    `spotwise model --help` explains the parameters. Each slide's file is its table.
    """
    normalized = [slide.files[0] for slide in slides]
    refuse_overwrite([output], normalized)
    found = read_experiment(slides, reference, verdicts, between, combine, settings)
    write_model(vars(found) | {"design": asdict(found.design)}, output)
