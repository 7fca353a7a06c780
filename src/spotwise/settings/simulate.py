"""Settings of `spotwise simulate`."""

from typing import Literal

from pydantic import NonNegativeInt

from spotwise.settings.assays import OtherAssay
from spotwise.settings.base import Settings
from spotwise.settings.image import Counts


class SimulateSettings(Settings):
    assay: Literal[OtherAssay, "classify"] | None = None
    """Write a small project of this kind instead of the sample project."""
    condition: str | None = None
    """Write one slide of this kind, such as `plain` or `dirty`, instead of the sample project."""
    blocks: Counts | None = None
    """Rows x columns of blocks on that slide, such as `12x4`."""
    spots: Counts | None = None
    """Rows x columns of spots in each of its blocks, such as `30x30`."""
    seed: NonNegativeInt = 0
    """The same seed gives the same files."""
