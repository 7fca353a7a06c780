"""A scan with the grid drawn on it."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from PIL import Image, ImageDraw, ImageFont

from spotwise.model import Array, Floats, Scan

# A spot takes the first colour whose flags it has. None is a dye's red, green or yellow.
MARKS = (
    ("grid uncertain", "grid_uncertain|grid_assumed", (255, 140, 0)),
    ("left out by the checks", "left_out", (255, 255, 255)),
    ("rejected", "rejected|off_image", (255, 170, 190)),
    ("dirty or irregular", "dirty|irregular", (255, 60, 255)),
    ("saturated", "saturated", (0, 235, 255)),
    ("empty", "empty|outside_the_layout", (80, 80, 80)),
    ("not found", "not_found", (80, 120, 255)),
    ("good", "", (165, 165, 165)),
)
_COLOURS = np.array([colour for _, _, colour in MARKS], np.uint8)
_FAULTS = 5  # This many of the first marks are shown even where circles are too small to draw.
DYES = {
    "red": (1, 0, 0),
    "green": (0, 1, 0),
    "blue": (0, 0.2, 1),
    "yellow": (0.6, 0.6, 0),
    "infrared": (0.5, 0, 0.6),
    "signal": (1, 1, 1),
}

# Diameters in the finished picture.
_COMFORTABLE = 14
_SMALLEST_CIRCLE = 6

_MAX_DOTS = 20_000
_MAX_LABELS = 400
_MIN_WIDTH = 480
_PAPER = (24, 24, 28)


@dataclass(frozen=True)
class DisplayRange:
    """Per channel, the stored values shown as black and as full colour."""

    black: Floats
    full: Floats


def draw_overlay(scan: Scan, spots: pl.DataFrame, *, max_pixels: int = 3_000_000) -> Image.Image:
    """Draw each spot's circle, coloured by flag, and the block numbers on a composite of the dyes.

    Where spots come out too small for circles, blocks are outlined, faults are dots, and close-ups
    of the grid's four corners follow, since a grid that is a row off shows there. Dark spots are
    inverted.

    Parameters
    ----------
    scan
        The slide's pixels.
    spots
        `block x y diameter flags`.
    max_pixels
        The scan is scaled down to this many pixels at most.
    """
    spots = _marked(spots)
    height, width = scan.shape
    diameter = max(float(np.median(spots["diameter"].to_numpy())), 1.0) if len(spots) else 10.0
    levels = display_range(scan, spots, diameter)
    scale = min((max_pixels / (height * width)) ** 0.5, max(1.0, _COMFORTABLE / diameter))
    with_circles = diameter * scale >= _SMALLEST_CIRCLE

    canvas = _composite(scan, levels, (0, 0, width, height), scale)
    if with_circles:
        _draw_circles(canvas, spots, (0, 0), scale)
    else:
        _draw_dots(canvas, spots.filter(pl.col("mark") < _FAULTS), scale)
    picture = Image.fromarray(canvas)
    _draw_blocks(picture, spots, diameter, scale, outline=not with_circles)

    parts = [picture]
    full_width = max(picture.width, _MIN_WIDTH)
    if not with_circles and len(spots):
        parts.append(_close_ups(scan, levels, spots, diameter, full_width))
    parts.append(_legend(spots, full_width, inverted=bool(levels.full[0] < levels.black[0])))
    sheet = Image.new("RGB", (full_width, sum(part.height for part in parts)), _PAPER)
    top = 0
    for part in parts:
        sheet.paste(part, (0, top))
        top += part.height
    return sheet


def _text_size(width: int) -> int:
    """Text grows with the picture, so that it can be read when the whole is fitted to a screen."""
    return max(14, width // 55)


def _marked(spots: pl.DataFrame) -> pl.DataFrame:
    flags = pl.col("flags").fill_null("")
    mark = pl.coalesce(
        pl.when(flags.str.contains(pattern)).then(index)
        for index, (_, pattern, _) in enumerate(MARKS)
    )
    circle = pl.col("x", "y", "diameter")
    return spots.select("block", circle.cast(pl.Float64), mark=mark).filter(
        pl.all_horizontal(circle.is_finite())
    )


def display_range(scan: Scan, spots: pl.DataFrame, diameter: float) -> DisplayRange:
    """The display range of each channel.

    It comes from pixels in and between spots, so that labels and the slide's edge do not count.

    Parameters
    ----------
    scan
        The slide's pixels.
    spots
        `x y` of the spots' centres.
    diameter
        Of a typical spot, in pixels.
    """
    height, width = scan.shape
    rng = np.random.default_rng(0)
    if len(spots):
        centres = spots.select("x", "y")[rng.integers(len(spots), size=5000)].to_numpy()
    else:
        centres = rng.random((5000, 2)) * (width, height)
    around = centres + rng.uniform(-diameter, diameter, centres.shape)
    points = np.stack([centres, around]).round().astype(int)
    x, y = points[..., 0].clip(0, width - 1), points[..., 1].clip(0, height - 1)
    samples = np.nan_to_num([channel.pixels[y, x].astype(float) for channel in scan.channels])
    inside, near = samples.sum(axis=0)
    # Circles that lie between bright spots are dark too, but then the long tail is the bright one.
    dark = inside.mean() < near.mean() < np.median(near)
    black, full = np.quantile(samples, (0.85, 0.01) if dark else (0.15, 0.99), axis=(1, 2))
    return DisplayRange(black, np.where(full == black, black + 1, full))


def _composite(
    scan: Scan, levels: DisplayRange, box: tuple[int, int, int, int], scale: float
) -> Array:
    left, top, right, bottom = box
    size = (max(round((right - left) * scale), 1), max(round((bottom - top) * scale), 1))
    # Three samples across each pixel shown are enough to avoid moiré, however large the scan.
    step = max(int(1 / (3 * scale)), 1)
    resample = Image.Resampling.BOX if scale < 1 else Image.Resampling.BILINEAR
    planes = np.zeros((3, size[1], size[0]), np.float32)
    for channel, black, full in zip(scan.channels, levels.black, levels.full, strict=True):
        values = channel.pixels[top:bottom:step, left:right:step].astype(np.float32)
        values -= np.float32(black)
        values /= np.float32(full - black)
        np.fmin(np.fmax(values, 0, out=values), 1, out=values)
        shown = np.asarray(Image.fromarray(np.sqrt(values, out=values)).resize(size, resample))
        for plane, share in zip(planes, DYES[channel.name], strict=True):
            if share:
                plane += np.float32(255 * share) * shown
    return np.stack(list(planes.clip(0, 255).astype(np.uint8)), axis=-1)


def _draw_circles(
    canvas: Array, spots: pl.DataFrame, origin: tuple[int, int], scale: float
) -> None:
    if spots.is_empty():
        return
    x, y = ((spots.select("x", "y").to_numpy() - origin + 0.5) * scale - 0.5).T
    radius = spots["diameter"].to_numpy() * scale / 2 + 0.5
    marks = spots["mark"].to_numpy()
    angles = np.linspace(0, 2 * np.pi, int(12 * np.quantile(radius, 0.99)) + 8, endpoint=False)
    # Faults get a second ring, so that they stand out by weight as well as by colour.
    for extra, chosen in ((0, slice(None)), (1, marks < _FAULTS)):
        reach = radius[chosen, None] + extra
        _paint(
            canvas,
            x[chosen, None] + reach * np.cos(angles),
            y[chosen, None] + reach * np.sin(angles),
            marks[chosen],
        )


def _draw_dots(canvas: Array, spots: pl.DataFrame, scale: float) -> None:
    if len(spots) > _MAX_DOTS:
        spots = spots.sample(_MAX_DOTS, seed=0)
    x, y = ((spots.select("x", "y").to_numpy() + 0.5) * scale - 1).T[..., None]
    _paint(canvas, x + np.array([0, 1, 0, 1]), y + np.array([0, 0, 1, 1]), spots["mark"].to_numpy())


def _paint(canvas: Array, x: Floats, y: Floats, marks: Array) -> None:
    """Give the points in each row of `x` and `y` the colour of that row's mark."""
    columns, rows = x.round().astype(np.int32), y.round().astype(np.int32)
    inside = (columns >= 0) & (columns < canvas.shape[1]) & (rows >= 0) & (rows < canvas.shape[0])
    canvas[rows[inside], columns[inside]] = _COLOURS[np.repeat(marks, inside.sum(axis=1))]


def _corners() -> list[pl.Expr]:
    """The outermost spots, clockwise from the top left, whichever way the grid is numbered."""
    x, y = pl.col("x"), pl.col("y")
    ends = ((x + y).arg_min(), (x - y).arg_max(), (x + y).arg_max(), (x - y).arg_min())
    return [
        axis.get(end).alias(f"{name}{corner}")
        for corner, end in enumerate(ends)
        for name, axis in (("x", x), ("y", y))
    ]


def _draw_blocks(
    picture: Image.Image, spots: pl.DataFrame, diameter: float, scale: float, *, outline: bool
) -> None:
    blocks = spots.group_by("block").agg(*_corners(), (pl.col("mark") == 0).any()).sort("block")
    size = _text_size(picture.width)
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(size)
    outwards = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * 0.7 * diameter
    label_every = len(blocks) // _MAX_LABELS + 1
    for index, (number, *places, uncertain) in enumerate(blocks.iter_rows()):
        corners = (np.reshape(places, (4, 2)) + outwards + 0.5) * scale
        colour = MARKS[0 if uncertain else -1][2]
        if outline or uncertain:
            pen.polygon(corners.ravel().tolist(), outline=colour)
        if uncertain or index % label_every == 0:
            place = (max(corners[0, 0], 2), max(corners[0, 1] - size - 2, 0))
            ink = colour if uncertain else "white"
            pen.text(place, str(number), ink, font, stroke_width=2, stroke_fill="black")


def _close_ups(
    scan: Scan, levels: DisplayRange, spots: pl.DataFrame, diameter: float, width: int
) -> Image.Image:
    side, scale = width // 4 - 4, _COMFORTABLE / diameter
    span = max(int(side / scale), 1)
    size = _text_size(width)
    strip = Image.new("RGB", (width, side + size + 10), _PAPER)
    pen, font = ImageDraw.Draw(strip), ImageFont.load_default(size)
    corners = spots.select(_corners()).to_numpy().reshape(4, 2)
    # Each corner spot lies a third of the way in, leaving room to see a row that was missed.
    starts = corners - span * np.array([(1, 1), (2, 1), (2, 2), (1, 2)]) / 3
    starts = starts.clip(0, np.maximum(np.array(scan.shape[::-1]) - span, 0)).astype(int)
    names = ("top left", "top right", "bottom right", "bottom left")
    for index, (name, (left, top)) in enumerate(zip(names, starts.tolist(), strict=True)):
        right, bottom = min(left + span, scan.shape[1]), min(top + span, scan.shape[0])
        canvas = _composite(scan, levels, (left, top, right, bottom), scale)
        near = spots.filter(
            pl.col("x").is_between(left - diameter, right + diameter),
            pl.col("y").is_between(top - diameter, bottom + diameter),
        )
        _draw_circles(canvas, near, (left, top), scale)
        strip.paste(Image.fromarray(canvas), (index * (side + 4) + 2, size + 10))
        pen.text((index * (side + 4) + 4, 4), name, "white", font)
    return strip


def _legend(spots: pl.DataFrame, width: int, *, inverted: bool) -> Image.Image:
    counts = np.bincount(spots["mark"].to_numpy(), minlength=len(MARKS))
    entries: list[tuple[str, tuple[int, int, int] | None]] = [
        (f"{name} {count:,}", colour)
        for (name, _, colour), count in zip(MARKS[::-1], counts[::-1], strict=True)
        if count
    ]
    if inverted:
        entries.append(("dark spots, shown inverted", None))
    size = _text_size(width)
    line = size * 3 // 2
    strip = Image.new("RGB", (width, line * (len(entries) + 2)), _PAPER)
    pen, font = ImageDraw.Draw(strip), ImageFont.load_default(size)
    x, y = 8.0, 6
    for text, colour in entries:
        length = pen.textlength(text, font) + 2.5 * size
        if x + length > width:
            x, y = 8.0, y + line
        if colour:
            pen.circle((x + size / 2, y + 0.6 * size), 0.4 * size, outline=colour, width=size // 7)
        pen.text((x + 1.3 * size, y), text, "white", font)
        x += length
    return strip.crop((0, 0, width, y + line + 2))
