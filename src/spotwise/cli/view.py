"""`spotwise view`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.errors import InputError
from spotwise.formats.results.spots import read_spots
from spotwise.formats.results.verdicts import read_grid_blocks
from spotwise.formats.results.views import write_view
from spotwise.formats.text.output import refuse_overwrite
from spotwise.report.view import view_slide


def view(
    *images: Path,
    spots: Path,
    normalized: Path,
    output: Annotated[Path, Parameter(alias="-o")],
    blocks: Path | None = None,
    dyes: str | None = None,
) -> None:
    """Make one slide's pictures and the numbers of its charts, for `spotwise report`.

    Example: `spotwise view scan.tif --spots spots.tsv --normalized normalized.tsv -o view.zip`

    Parameters
    ----------
    images
        One scan with all its channels, or a file for each. None for another program's spot table.
    spots
        The slide's spot table.
    normalized
        What `spotwise normalize` made of it.
    output
        The file to write. The report looks for it at `results/slides/SLIDE/view.zip`.
    blocks
        The table of blocks that `spotwise grid` wrote.
    dyes
        The channel in each file or page, such as `red,green`, if the scans do not say it.
    """
    refuse_overwrite([output], [*images, spots, normalized, blocks])
    measured, values, scan = read_spots(spots), read_spots(normalized), None
    needed = ["name", "kind", "flags", "weight", *(("x", "y", "diameter") if images else ())]
    if lacking := [name for name in needed if name not in measured]:
        raise InputError(spots, f"has no column `{lacking[0]}`; give the slide's spots.tsv")
    if "M" not in values and "log2_signal" not in values:
        raise InputError(normalized, "is not normalised; pass it through `spotwise normalize`")
    if images:
        from spotwise.formats.scans.scan import read_scan

        scan = read_scan(images, dyes=dyes.split(",") if dyes else None)
    statuses = read_grid_blocks(blocks) if blocks else None
    write_view(view_slide(measured, values, scan, statuses), output)
