"""`spotwise simulate`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.project.simulated import write_simulation
from spotwise.settings.simulate import SimulateSettings


def simulate(
    directory: Path, /, *, settings: Annotated[SimulateSettings | None, Parameter(name="*")] = None
) -> None:
    """Write simulated data with a known truth: the sample project, one slide, or another assay.

    Example: `spotwise simulate slide --condition dirty --blocks 12x4 --spots 30x30`

    Parameters
    ----------
    directory
        A new or empty folder.
    """
    write_simulation(directory, settings)
