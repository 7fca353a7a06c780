"""The pictures in an image file, described from its header and decoded on demand."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from imagecodecs import png_decode
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from spotwise.errors import InputError, SpotwiseError
from spotwise.formats.scans.dyes import Dye
from spotwise.model import Array


@dataclass(frozen=True)
class Page:
    path: Path
    shape: tuple[int, int]
    samples: int
    decode: Callable[[], Array]
    """Gives linear values as (samples, height, width)."""
    colour: bool = False
    """Whether three samples are red, green and blue."""
    lossy: bool = False
    dye: Dye | None = None
    full_scale: float | None = None
    pixel_size: float | None = None
    origin: tuple[float, float] = (0.0, 0.0)

    @property
    def pixels(self) -> int:
        return self.shape[0] * self.shape[1] * self.samples


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Report a decoder's failure as a fault of the file. Each codec raises types of its own."""
    try:
        yield
    except SpotwiseError:
        raise
    except MemoryError:
        raise InputError(path, "there is not enough memory to decode the image") from None
    except Exception as error:
        raise corrupt(path, str(error)[:120] or type(error).__name__) from error


def corrupt(path: Path, detail: str) -> InputError:
    return InputError(
        path, f"the image is cut short or corrupt ({detail}); copy or export it again"
    )


def picture_page(path: Path, *, jpeg: bool) -> Page:
    """A PNG or JPEG file."""
    # Not Image.open, whose own size limit is below that of a real scan.
    with (JpegImageFile if jpeg else PngImageFile)(path) as image:
        width, height = image.size
        grey = image.mode in ("1", "L", "LA", "I", "I;16")
    with path.open("rb") as file:
        bits = 16 if not jpeg and file.read(25)[24] == 16 else 8

    def decode() -> Array:
        if jpeg:
            with JpegImageFile(path) as image:
                pixels = np.array(image.convert("L" if grey else "RGB"))
        else:
            pixels = png_decode(path.read_bytes())  # Pillow cuts 16-bit colour to 8 bits
        return np.moveaxis(np.atleast_3d(pixels), -1, 0)[: 1 if grey else 3]

    samples = 1 if grey else 3
    return Page(path, (height, width), samples, decode, not grey, jpeg, full_scale=2**bits - 1)
