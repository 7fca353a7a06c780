"""The step `protein`, from files to files."""

from collections.abc import Sequence
from pathlib import Path

from spotwise.assays.protein.files import read_series
from spotwise.assays.protein.hits import find_hits, summarise_hits
from spotwise.assays.protein.lysates import reduce_series
from spotwise.assays.protein.settings import ProteinSettings, result_names
from spotwise.errors import SpotwiseError
from spotwise.formats.text.output import refuse_overwrite, write_tsv
from spotwise.model import Slide
from spotwise.steps.measured import read_used


def protein(
    slides: Sequence[Slide],
    *,
    verdicts: Path | None = None,
    series: Path | None = None,
    output: Path,
    settings: ProteinSettings | None = None,
) -> None:
    """Find the hits on protein arrays, or reduce dilution series to one level a sample.

    `spotwise protein --help` explains the parameters. Each slide's file is its table.
    """
    tables = [slide.files[0] for slide in slides]
    settings = settings or ProteinSettings()
    diluted = bool(series or settings.dilutions)
    if settings.loading and not diluted:
        raise SpotwiseError("`loading` is for lysate arrays; give `dilutions` or `series` too")
    paths = [output / f"{name}.tsv" for name in result_names(diluted)]
    refuse_overwrite(paths, [*tables, series])
    used, measured = read_used(slides, verdicts, "protein")
    spots = {slide.name: table for slide, table in zip(used, measured, strict=True)}
    if diluted:
        lysates = reduce_series(spots, read_series(series) if series else None, settings)
        frames = [lysates.summary, lysates.levels, lysates.matrix, lysates.spots]
    else:
        hits = find_hits(spots, settings)
        frames = [summarise_hits(hits), hits]
    for frame, path in zip(frames, paths, strict=True):
        write_tsv(frame, path)
