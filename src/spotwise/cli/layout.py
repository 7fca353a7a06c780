"""`spotwise layout`."""

from pathlib import Path

from spotwise.cli.flags import GridFlags, Output, ScanFlags
from spotwise.errors import SpotwiseError
from spotwise.formats.text.output import refuse_overwrite
from spotwise.model import Slide
from spotwise.settings.image import GridSettings, ScanSettings
from spotwise.steps import layout as step


def layout(
    *images: Path, output: Output, scan: ScanFlags = None, settings: GridFlags = None
) -> None:
    """Infer one layout from several slides of a print.

    Example: `spotwise layout a.tif b.tif c.tif -o layout.gal`

    Parameters
    ----------
    images
        The scans, a file a slide. One that cannot be read or counted is passed over.
    output
        The GAL file, in which each spot is named by its position.
    """
    scan, settings = scan or ScanSettings(), settings or GridSettings()
    if not images:
        raise SpotwiseError("give the scan of at least one slide")
    if settings.spots:
        raise SpotwiseError("`layout` counts the spots itself; leave out --spots")
    refuse_overwrite([output], images)
    slides = [Slide(str(image), (image,), None, None, None) for image in dict.fromkeys(images)]
    step.layout(slides, output=output, scan=scan, settings=settings)
