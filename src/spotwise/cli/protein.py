"""`spotwise protein`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.assays.protein.files import read_series
from spotwise.assays.protein.hits import find_hits, summarise_hits
from spotwise.assays.protein.settings import ProteinSettings, result_names
from spotwise.errors import SpotwiseError
from spotwise.formats.text.output import refuse_overwrite, write_tsv
from spotwise.steps.measured import read_used, slide_names
from spotwise.steps.sheet import Names, VerdictsFile, slides_from_flags


def protein(
    tables: list[Path],
    /,
    *,
    slides: Names = None,
    verdicts: VerdictsFile = None,
    series: Path | None = None,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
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
    settings = settings or ProteinSettings()
    diluted = bool(series or settings.dilutions)
    if settings.loading and not diluted:
        raise SpotwiseError("`loading` is for lysate arrays; give `dilutions` or `series` too")
    paths = [output / f"{name}.tsv" for name in result_names(diluted)]
    refuse_overwrite(paths, [*tables, series])
    sheet = slides_from_flags(tables, slides or slide_names(tables), None, None)
    used, measured = read_used(sheet, verdicts, "protein")
    spots = {slide.name: table for slide, table in zip(used, measured, strict=True)}
    if diluted:
        from spotwise.assays.protein.lysates import reduce_series

        lysates = reduce_series(spots, read_series(series) if series else None, settings)
        frames = [lysates.summary, lysates.levels, lysates.matrix, lysates.spots]
    else:
        hits = find_hits(spots, settings)
        frames = [summarise_hits(hits), hits]
    for frame, path in zip(frames, paths, strict=True):
        write_tsv(frame, path)
