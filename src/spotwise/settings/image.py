"""Settings of the stages that read pixels."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator
from pydantic_core import PydanticCustomError

from spotwise.settings.base import Settings, Words


def counts(text: str) -> tuple[int, int]:
    """Read `4x12` as 4 rows and 12 columns."""
    rows, _, columns = (part.strip() for part in text.lower().replace("\u00d7", "x").partition("x"))
    if not (rows.isdecimal() and columns.isdecimal() and int(rows) and int(columns)):
        raise PydanticCustomError("counts", "write rows x columns, such as 4x12")
    return int(rows), int(columns)


def _number(value: object) -> object:
    """The command line hands over text."""
    return int(value) if isinstance(value, str) and value.isdecimal() else value


Counts = Annotated[str, AfterValidator(lambda text: "{}x{}".format(*counts(text)))]


class ScanSettings(Settings):
    dyes: Words | None = None
    """The channel in each file or page, in order, such as `red,green`. Needed only where
    neither tags nor file names say it."""
    polarity: Literal["auto", "bright", "dark"] = "auto"
    """Whether spots are brighter or darker than the slide. `auto` looks at the pixels."""
    saturation: float | None = None
    """The pixel value at which the scanner clips. By default it is read from the pixels."""


class GridSettings(Settings):
    blocks: Counts | None = None
    """Rows x columns of blocks, such as `12x4`. Not needed with a layout file."""
    spots: Counts | None = None
    """Rows x columns of spots in a block, such as `19x21`. Not needed with a layout file."""
    arrays: Counts | None = None
    """Rows x columns of arrays, on slides that carry several. The layout or the counts may
    describe one array; a layout file may also describe them all."""
    turn: Annotated[Literal[0, 90, 180, 270], BeforeValidator(_number)] = 0
    """Degrees clockwise to turn the scan so that block 1, row 1, column 1 is at the top left."""
    mirror: bool = False
    """Swap left and right, after any turn."""


class SegmentSettings(Settings):
    method: Literal["adaptive_circle", "fixed_circle", "clustering"] = "adaptive_circle"
    """How a spot's pixels are chosen: a circle fitted to each spot, one diameter for the whole
    slide, or by clustering the pixels into signal and noise."""
