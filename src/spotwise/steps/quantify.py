"""The step `quantify`, from files to files."""

from collections.abc import Sequence
from pathlib import Path

from spotwise.formats.results.spots import write_spots
from spotwise.formats.results.stages import read_segments
from spotwise.formats.text.output import refuse_overwrite
from spotwise.image.quantify import quantify_spots
from spotwise.settings.image import ScanSettings
from spotwise.steps.slide import shared_picture, write_genepix


def quantify(
    images: Sequence[Path],
    *,
    segments: Path,
    output: Path,
    gpr: Path | None = None,
    scan: ScanSettings | None = None,
) -> None:
    """Measure segmented spots.

    `spotwise quantify --help` explains the parameters.
    """
    refuse_overwrite([output, gpr], [*images, segments])
    picture = shared_picture(images, scan, keep=False)
    shapes = read_segments(segments, picture.scan.shape, len(picture.scan.channels))
    spots = quantify_spots(picture, shapes)
    write_spots(spots, output)
    if gpr:
        write_genepix(spots, picture, shapes, gpr, images)
