"""The step `view`, from files to files."""

from collections.abc import Sequence
from pathlib import Path

from spotwise.errors import InputError
from spotwise.formats.results.spots import read_spots
from spotwise.formats.results.verdicts import read_grid_blocks
from spotwise.formats.results.views import write_view
from spotwise.formats.scans.scan import read_scan
from spotwise.formats.text.output import refuse_overwrite
from spotwise.report.view import view_slide


def view(
    images: Sequence[Path],
    *,
    spots: Path,
    normalized: Path,
    output: Path,
    blocks: Path | None = None,
    dyes: str | None = None,
) -> None:
    """Make one slide's pictures and the numbers of its charts, for `spotwise report`.

    `spotwise view --help` explains the parameters.
    """
    refuse_overwrite([output], [*images, spots, normalized, blocks])
    measured, values, scan = read_spots(spots), read_spots(normalized), None
    needed = ["name", "kind", "flags", "weight", *(("x", "y", "diameter") if images else ())]
    if lacking := [name for name in needed if name not in measured]:
        raise InputError(spots, f"has no column `{lacking[0]}`; give the slide's spots.tsv")
    if "M" not in values and "log2_signal" not in values:
        raise InputError(normalized, "is not normalised; pass it through `spotwise normalize`")
    if images:
        scan = read_scan(images, dyes=dyes.split(",") if dyes else None)
    statuses = read_grid_blocks(blocks) if blocks else None
    write_view(view_slide(measured, values, scan, statuses), output)
