"""`spotwise quantify`."""

from pathlib import Path

from spotwise.cli.flags import Output, ScanFlags
from spotwise.steps import quantify as step


def quantify(
    *images: Path, segments: Path, output: Output, gpr: Path | None = None, scan: ScanFlags = None
) -> None:
    """Measure segmented spots.

    Example: `spotwise quantify scan.tif --segments segments.npz -o spots.tsv --gpr slide.gpr`

    Parameters
    ----------
    images
        One scan with all its channels, or a file for each.
    segments
        What `spotwise segment` wrote for this scan.
    output
        The spot table.
    gpr
        Where to write GenePix results as well.
    """
    step.quantify(images, segments=segments, output=output, gpr=gpr, scan=scan)
