"""`spotwise quantify`."""

from pathlib import Path

from spotwise.formats.results.spots import write_spots
from spotwise.formats.results.stages import read_segments
from spotwise.formats.text.output import refuse_overwrite
from spotwise.image.quantify import quantify_spots
from spotwise.steps.slide import Output, ScanFlags, read_picture, write_genepix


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
    refuse_overwrite([output, gpr], [*images, segments])
    picture = read_picture(images, scan)
    shapes = read_segments(segments, picture.scan.shape, len(picture.scan.channels))
    spots = quantify_spots(picture, shapes)
    write_spots(spots, output)
    if gpr:
        write_genepix(spots, picture, shapes, gpr, images)
