"""`spotwise view`."""

from pathlib import Path

from spotwise.cli.flags import Output
from spotwise.steps import view as step


def view(
    *images: Path,
    spots: Path,
    normalized: Path,
    output: Output,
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
    step.view(images, spots=spots, normalized=normalized, output=output, blocks=blocks, dyes=dyes)
