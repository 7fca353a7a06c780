"""`spotwise check`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.errors import InputError, SpotwiseError
from spotwise.expression.check.verdicts import (
    EXPECTED,
    Expected,
    decide,
    examine_slides,
    log_verdicts,
)
from spotwise.expression.experiment import model_slides
from spotwise.formats.results.spots import read_spots
from spotwise.formats.results.verdicts import blocks_beside, read_grid_blocks, write_verdicts
from spotwise.formats.sheets.samples import read_samples
from spotwise.formats.text.output import refuse_overwrite
from spotwise.settings.assays import AssayName
from spotwise.settings.expression import BetweenSettings
from spotwise.settings.model import CombineSettings
from spotwise.steps.measured import read_measured, slide_names
from spotwise.steps.sheet import Names, slides_from_flags


def check(
    tables: list[Path],
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    samples: Path | None = None,
    grids: Names = None,
    normalized: Annotated[list[Path] | None, Parameter(negative=())] = None,
    reference: str | None = None,
    assay: AssayName = "expression",
    turn: int = 0,
    mirror: bool = False,
    between: Annotated[BetweenSettings | None, Parameter(name="*")] = None,
    settings: Annotated[CombineSettings | None, Parameter(name="*")] = None,
) -> None:
    """Check slides against each other, and give each a verdict.

    Example: `spotwise check a.tsv b.tsv c.tsv -o slides.tsv`

    Parameters
    ----------
    tables
        Spot tables, one a slide.
    output
        The table of verdicts to write. Those on the blocks go to `blocks.tsv` beside it.
    samples
        The sample sheet, whose rows are in the order of the tables.
    grids
        The table of blocks that `spotwise grid` wrote. Repeat it for each slide, in order;
        `--grids=` stands for none.
    normalized
        What `spotwise normalize` made of a slide. Repeat it for each, in order, to compare each
        slide with its replicates too.
    reference
        The sample that the others are compared with.
    assay
        What the slides measure. Protein slides need not resemble each other.
    turn
        The turn with which the scans were gridded, unless the sheet gives one.
    mirror
        Whether they were mirrored, likewise.
    """
    refuse_overwrite([output, blocks_beside(output)], [*tables, *(normalized or ()), samples])
    slides = slides_from_flags(tables, slide_names(tables), None, None)
    if samples:
        slides = list(read_samples(samples, Path(), one_table=True))
        if len(slides) != len(tables):
            raise InputError(samples, f"lists {len(slides)} slides; give a table for each")
    if any(given and len(given) != len(tables) for given in (grids, normalized)):
        raise SpotwiseError("give --grids and --normalized once for each table, or not at all")
    slides = [
        replace(
            one,
            turn=turn if one.turn is None else one.turn,
            mirror=mirror if one.mirror is None else one.mirror,
        )
        for one in slides
    ]
    blocks = {
        one.name: read_grid_blocks(Path(path))
        for one, path in zip(slides, grids or (), strict=False)
        if path
    }
    expected = EXPECTED.get(assay, Expected())
    findings = examine_slides(slides, map(read_measured, tables), blocks, expected)
    verdicts = decide(slides, findings, reference, merged=bool(normalized))
    if normalized and verdicts.used:
        spots = map(read_spots, normalized)
        found = model_slides(slides, spots, reference, between, settings, verdicts=verdicts)
        verdicts = replace(verdicts, slides=found.slides)
    log_verdicts(verdicts.slides)
    write_verdicts(verdicts, output)
