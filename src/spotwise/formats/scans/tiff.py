"""The data pages of a scanner's TIFF file, without its previews."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from tifffile import (
    COMPRESSION,
    EXTRASAMPLE,
    PHOTOMETRIC,
    PLANARCONFIG,
    PREDICTOR,
    RESUNIT,
    TIFF,
    TiffFile,
    TiffPage,
)

from spotwise.errors import InputError
from spotwise.formats.scans.dyes import Dye, dye_from_tag
from spotwise.formats.scans.pages import Page, corrupt
from spotwise.model import Array
from spotwise.threads import thread_count

X_POSITION, Y_POSITION, PAGE_NAME = 286, 287, 285
_GEL_ENCODING, _GEL_SCALE, _AGILENT = 33445, 33446, 37701
_SQUARE_ROOT = 2
_MAX_PAGES, _MAX_TILE = 64, 2**24
_PADDING = 7
"""Bytes that a writer may add to a strip."""
_SAMPLE = (512, 2**20)
"""The fewest and most bytes of a strip from which their order is judged."""
_OF_BYTES = (
    *(COMPRESSION.NONE, COMPRESSION.LZW, COMPRESSION.PACKBITS),
    *(COMPRESSION.ADOBE_DEFLATE, COMPRESSION.DEFLATE, COMPRESSION.ZSTD, COMPRESSION.LZMA),
)
"""Compressions that do not store the picture's size themselves."""
_FAX = (COMPRESSION.CCITTRLE, COMPRESSION.CCITTFAX3, COMPRESSION.CCITTFAX4)
_COLOUR = (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR)
_LOSSY = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.JPEG_LOSSY)
_MICRONS = {RESUNIT.INCH: 25_400, RESUNIT.CENTIMETER: 10_000, RESUNIT.MILLIMETER: 1000}


def tiff_pages(tiff: TiffFile, path: Path) -> list[Page]:
    """Describe each page that holds measurements. They decode while `tiff` is open."""
    every = [page.aspage() for page in islice(tiff.pages, _MAX_PAGES + 1)]
    if len(every) > _MAX_PAGES:
        raise InputError(path, f"has over {_MAX_PAGES} pages; give one slide's scan a file")
    if len(every) < len(tiff.pages):  # The loop ends in silence at some unreadable pages.
        raise corrupt(path, "a page cannot be read")
    images = [page for page in every if page.imagewidth and page.imagelength]
    _check_whole(tiff, images, path)
    kept = _without_previews(images)
    dropped = [page for page in every if page not in kept and not _marked_preview(page)]
    dyes = {dye.channel for page in every if (dye := _dye(page))}
    if (len(dyes) > len(kept) and any(map(_dye, dropped))) or (
        len(kept) == 1 and any(_is_damaged_twin(page, kept[0]) for page in dropped)
    ):
        raise corrupt(path, "the pages of its dyes differ in size or depth")
    _check_apart(tiff, every, kept, path)
    pages = [_describe(page, every, path) for page in kept]
    if len(pages) > 1 and len({page.dye for page in pages}) == 1:
        # One description copied to every page says nothing about any of them.
        return [replace(page, dye=None) for page in pages]
    return pages


def _check_whole(tiff: TiffFile, images: Sequence[TiffPage], path: Path) -> None:
    """tifffile skips pages that a file has lost, which would pass for a one-channel scan."""
    if not images:
        raise corrupt(path, "it has no picture")
    file = tiff.filehandle
    file.seek(tiff.pages.next_page_offset or 0)
    promised = (tiff.imagej_metadata or {}).get("images", 1)
    if any(file.read(tiff.tiff.offsetsize)) or promised > len(images):
        raise corrupt(path, "a page is missing")
    for page in images:
        pieces = list(zip(page.dataoffsets, page.databytecounts, strict=True))
        if len(pieces) < math.prod(page.chunked) or not all(
            start and size and start + size <= file.size for start, size in pieces
        ):
            raise corrupt(path, "pixels are missing")


def _check_apart(
    tiff: TiffFile, every: Sequence[TiffPage], kept: Sequence[TiffPage], path: Path
) -> None:
    """Pixels have no checksum, but a wrong offset makes them overlap something else."""
    form = tiff.tiff
    own = [p for page in kept for p in zip(page.dataoffsets, page.databytecounts, strict=True)]
    others = {(0, 2 * form.offsetsize)}
    for page in every:
        others.add((page.offset, form.tagnosize + len(page.tags) * form.tagsize + form.offsetsize))
        # Some writers count a text's closing zero without writing it.
        others |= {(tag.valueoffset, tag.valuebytecount - 1) for tag in page.tags}
        if page not in kept:
            others |= {*zip(page.dataoffsets, page.databytecounts, strict=False)} - {*own}
    spans = [(*span, True) for span in own] + [(*span, False) for span in others if span[1] > 0]
    end = pixels_end = 0
    for start, size, is_pixels in sorted(spans):
        if start < (end if is_pixels else pixels_end):
            raise corrupt(path, "its pixels overlap other data")
        end = max(end, start + size)
        pixels_end = start + size if is_pixels else pixels_end


def _stored(page: TiffPage, path: Path) -> Array:
    """The page's values, in the shape `page.shaped`."""
    first = _checked_first_piece(page, path)
    _check_byte_pairs(page, path)
    whole_bytes = page.dtype is not None and page.bitspersample == 8 * page.dtype.itemsize
    lone_strip = len(page.dataoffsets) == 1 and not page.is_tiled
    if not (first and lone_strip and whole_bytes and page.predictor <= PREDICTOR.HORIZONTAL):
        return page.asarray(squeeze=False, maxworkers=thread_count())
    # The check has unpacked the whole picture, which is most of the time that reading takes.
    native = np.dtype(page.dtype)
    values = np.frombuffer(first, native.newbyteorder(page.parent.byteorder), page.size)
    values = values.reshape(page.shaped).astype(native)
    return np.asarray(TIFF.UNPREDICTORS[page.predictor](values, axis=-2, out=values))


def _checked_first_piece(page: TiffPage, path: Path) -> bytes | None:
    """Under a wrong compression, width or depth, any bytes decode to some picture.

    Returns the first strip or tile, if it had to be unpacked to tell.
    """
    height, width = (
        (page.tilelength, page.tilewidth) if page.is_tiled else (page.rowsperstrip, page.imagewidth)
    )
    if height * width > max(_MAX_TILE, 4 * page.imagelength * page.imagewidth):
        raise corrupt(path, "its tiles are far larger than the picture")
    if page.compression in _FAX:
        raise corrupt(path, "its compression is for black and white pictures")
    if (
        page.compression not in _OF_BYTES
        or page.photometric == PHOTOMETRIC.YCBCR
        or page.fillorder > 1
    ):
        return None
    samples = page.samplesperpixel if page.planarconfig == PLANARCONFIG.CONTIG else 1
    size = height * math.ceil(width * samples * page.bitspersample / 8)
    # A lone strip may be padded to the number of rows that its tag gives.
    padded = size // height * page.tags.valueof("RowsPerStrip", height)
    stored, unpacked = page.databytecounts[0], None
    if page.compression != COMPRESSION.NONE:
        page.parent.filehandle.seek(page.dataoffsets[0])
        data = page.parent.filehandle.read(stored)
        room = min(max(size, padded), 2 * size) + 2 * _PADDING
        unpacked = TIFF.DECOMPRESSORS[page.compression](data, out=room)
        stored = len(unpacked)
    if not (size <= stored <= size + _PADDING or stored == padded):
        raise corrupt(path, "its pixels do not fit its size and compression")
    return unpacked


def _check_byte_pairs(page: TiffPage, path: Path) -> None:
    """An offset that is an odd number of bytes out puts each pixel's noise in its high byte."""
    if page.compression != COMPRESSION.NONE or page.bitspersample != 16:
        return
    file = page.parent.filehandle
    for start, size in zip(page.dataoffsets, page.databytecounts, strict=True):
        if start % 2 and size >= _SAMPLE[0]:
            file.seek(start)
            data = file.read(min(size, _SAMPLE[1]) // 2 * 2)
            pairs = np.frombuffer(data, np.uint8).reshape(-1, 2).astype(int)
            steps = np.abs(np.diff(pairs, axis=0)).mean(axis=0)
            low, high = steps if page.parent.byteorder == "<" else steps[::-1]
            if high > 4 * low > 0:
                raise corrupt(path, "its pixels do not start where it says")


def _dye(page: TiffPage) -> Dye | None:
    return dye_from_tag(str(page.tags.valueof(PAGE_NAME, ""))) or dye_from_tag(page.description)


def _marked_preview(page: TiffPage) -> bool:
    return bool(page.is_reduced or page.is_mask or re.search(r"\[P[^]]*\]", page.description))


def _is_damaged_twin(page: TiffPage, data: TiffPage) -> bool:
    """A real preview is smaller both ways, or else has the data's size and 8 bits or colour."""
    if not (page.imagewidth and page.imagelength):
        return any(page.databytecounts)
    alike = (page.imagewidth == data.imagewidth) + (page.imagelength == data.imagelength)
    return alike == 1 or (alike == 2 and page.bitspersample != 8 and page.samplesperpixel < 3)


def _without_previews(images: list[TiffPage]) -> list[TiffPage]:
    pages = [page for page in images if not _marked_preview(page)] or images
    largest = max(page.imagewidth * page.imagelength for page in pages)
    pages = [page for page in pages if 2 * page.imagewidth * page.imagelength > largest]
    pages = [page for page in pages if page.photometric not in _COLOUR] or pages
    return [page for page in pages if page.bitspersample > 8] or pages


def _describe(page: TiffPage, every: Sequence[TiffPage], path: Path) -> Page:
    if page.dtype is None or page.dtype.kind not in "uif" or page.imagedepth > 1:
        raise InputError(path, "the pixels are not intensities; export a 16-bit greyscale TIFF")
    if page.photometric > PHOTOMETRIC.PALETTE and page.compression not in _LOSSY:
        raise InputError(path, "the picture is neither grey nor RGB; export a greyscale TIFF")
    palette = _colour_palette(page)
    colour = page.photometric in _COLOUR or palette is not None
    alphas = sum(extra != EXTRASAMPLE.UNSPECIFIED for extra in page.extrasamples)
    samples = 3 if colour else page.samplesperpixel - alphas
    if samples < 1:
        raise corrupt(path, "a page has no channel")
    power, scale = _gel_encoding(page, every)

    def decode() -> Array:
        stored = _stored(page, path)[:, 0]
        planes = stored[..., 0] if stored.shape[-1] == 1 else np.moveaxis(stored[0], -1, 0)
        planes = planes[:samples] if palette is None else palette[:, planes[0]]
        if (power, scale) == (1, 1):
            return planes
        linear = planes.astype(np.float32)
        linear **= power
        linear *= scale
        return linear

    full_scale = None
    if page.dtype.kind == "u" and palette is None:
        # In the arithmetic of `decode`, so that a clipped pixel equals it.
        top = 2**page.bitspersample - 1
        full_scale = top if (power, scale) == (1, 1) else np.float32(top) ** power * scale
    # GenePix counts in centimetres, and a file with no unit tag would otherwise mean inches.
    implied = RESUNIT.CENTIMETER if "[W" in page.description else RESUNIT.INCH
    unit = _MICRONS.get(page.tags.valueof("ResolutionUnit", implied), 0)
    resolution = _rational(page.tags.valueof("XResolution"))
    pixel_size = unit / resolution if resolution else 0
    x, y = (_rational(page.tags.valueof(tag)) * unit for tag in (X_POSITION, Y_POSITION))
    return Page(
        path,
        (page.imagelength, page.imagewidth),
        samples,
        decode,
        colour,
        lossy=page.compression in _LOSSY,
        dye=_dye(page) if samples == 1 else None,
        full_scale=None if full_scale is None else float(full_scale),
        # Editors write 72 or 96 dpi where they know nothing; no scanner is that coarse.
        pixel_size=round(pixel_size, 4) if 0.05 < pixel_size < 260 else None,
        origin=(round(x, 3), round(y, 3)),
    )


def _colour_palette(page: TiffPage) -> Array | None:
    """The palette of an indexed picture. One that only tints intensities is not applied."""
    if page.photometric != PHOTOMETRIC.PALETTE or page.colormap is None:
        return None
    steps = np.diff(page.colormap.astype(int), axis=1)
    return None if (steps >= 0).all() or (steps <= 0).all() else page.colormap


def _gel_encoding(page: TiffPage, every: Sequence[TiffPage]) -> tuple[int, float]:
    """The power and factor that make a Molecular Dynamics gel linear."""
    tagged = next((other for other in (page, *every) if _GEL_ENCODING in other.tags), None)
    if tagged is None or any(_AGILENT in other.tags for other in every):
        return 1, 1
    power = 2 if tagged.tags.valueof(_GEL_ENCODING) == _SQUARE_ROOT else 1
    return power, _rational(tagged.tags.valueof(_GEL_SCALE)) or 1


def _rational(value: Any) -> float:
    if isinstance(value, tuple):
        return float(value[0] / value[1]) if value[1] else 0.0
    return float(value or 0)
