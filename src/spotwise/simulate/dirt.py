"""Everything in a picture that is not a spot: dirt, labels and spots of no layout."""

import math
from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from spotwise.model import Array, Floats
from spotwise.simulate.deposits import Deposits, deposits
from spotwise.simulate.printing import LABEL_PITCHES, LETTERING_PITCHES, Placement
from spotwise.simulate.spec import SlideSpec


def make_dirt(
    spec: SlideSpec, placement: Placement, rng: np.random.Generator
) -> tuple[list[Deposits], Floats]:
    """The dirt, and the share of its signal that each spot keeps: bubbles keep the sample off."""
    height, width = placement.shape

    def anywhere(per_spot: float) -> Array:
        count = math.ceil(per_spot * spec.spots)
        return rng.uniform(0, width, count) + 1j * rng.uniform(0, height, count)

    specks = anywhere(spec.dust)
    sizes = rng.lognormal(np.log(2.2), 0.35, specks.size).clip(1.2, 6)
    glow = rng.lognormal(np.log(9000), 1, (specks.size, 1)) * _colours(spec, specks.size, rng)
    dirt = [deposits(specks.real, specks.imag, sizes, glow, rng, ellipticity=0.4)]
    for start in anywhere(spec.scratches):
        path = _wander(start, rng.uniform(8, 40) * spec.pitch, 0.7, 0.005, rng)
        dirt.append(_stroke(spec, path, rng.uniform(1.4, 3), rng.lognormal(8.3, 0.6), rng))
    for start in anywhere(spec.smears):
        breadth = rng.uniform(1, 3.5) * spec.pitch
        path = _wander(start, rng.uniform(2, 6) * breadth, breadth / 4, 0.25, rng)
        dirt.append(_stroke(spec, path, breadth, rng.lognormal(6.5, 0.5), rng, soft=True))
    kept = np.ones(spec.spots)
    for centre in anywhere(spec.bubbles):
        radius = rng.uniform(2, 5) * spec.pitch
        turn = np.arange(0, 2 * np.pi, 1 / radius)
        rim = centre + radius * np.exp(1j * turn) * (
            1 + 0.06 * np.sin(2 * turn + rng.uniform(0, 7))
        )
        dirt.append(_stroke(spec, rim, rng.uniform(3, 6), rng.lognormal(7.8, 0.5), rng, soft=True))
        kept[np.hypot(placement.x - centre.real, placement.y - centre.imag) < radius] *= 0.15
    if spec.label:
        dirt.extend(_label(spec, height, width, rng))
    for start in anywhere(spec.fibres):
        path = _wander(start, rng.uniform(2, 8) * spec.pitch, 0.7, 0.09, rng)
        dirt.append(_stroke(spec, path, rng.uniform(1.5, 3), rng.lognormal(9, 0.6), rng))
    strays = anywhere(spec.stray_spots)
    dirt.append(_like_spots(spec, strays, rng.uniform(0.5, 1.1, strays.size), 3, rng))
    references = _reference_places(spec, placement, rng)
    dirt.append(_like_spots(spec, references, 1.0, 5, rng))
    if spec.lettering:
        dirt.append(_lettering(spec, height, width, rng))
    return dirt, kept


def _like_spots(
    spec: SlideSpec, places: Array, size: Floats | float, level: float, rng: np.random.Generator
) -> Deposits:
    """Drops with `size` times the diameter of a spot, and about `level` times its brightness."""
    glow = level * spec.brightness * rng.lognormal(0, 0.4, (places.size, spec.channels))
    return deposits(places.real, places.imag, size * spec.diameter, glow, rng, ellipticity=0.1)


def _reference_places(spec: SlideSpec, placement: Placement, rng: np.random.Generator) -> Array:
    """A group on either side, two pitches apart within it, as if the lattice went on."""
    rank, side = np.divmod(np.arange(spec.reference_spots), 2)
    out = (rng.uniform(2.5, 3.5) + (rank % 4 == 3)) * spec.pitch_x
    x = np.where(side, placement.x.max() + out, placement.x.min() - out)
    down = 2 * (rank - 2 * (rank % 4 == 3)) - spec.reference_spots / 4 + rng.uniform(0, 1, 2)[side]
    return np.asarray(x + 1j * (placement.y.mean() + down * spec.pitch_y))


def _lettering(spec: SlideSpec, height: int, width: int, rng: np.random.Generator) -> Deposits:
    """A barcode and digits that read upward. Small digits are about the size of spots."""
    room = int((LETTERING_PITCHES - 1) * spec.pitch_x)
    label = Image.new("L", (height, room))
    pen = ImageDraw.Draw(label)
    module = max(round(spec.pitch_x / 6), 1)
    edges = height // 10 + module * rng.integers(1, 4, height).cumsum()
    edges = edges[edges < 0.9 * height]
    for start, stop in zip(edges[::2], edges[1::2], strict=False):
        pen.rectangle((start, 0.05 * room, stop - 1, 0.5 * room), fill=255)
    size = rng.uniform(1.2, 3) * spec.pitch_x
    digits = "".join(map(str, rng.integers(0, 10, max(int(1.3 * height / size), 1))))
    pen.text((height / 2, 0.75 * room), digits, 255, ImageFont.load_default(size), "mm")
    cover = np.rot90(np.asarray(label)) / 255
    y, x = np.nonzero(cover)
    # A deposit two pixels across has an area of pi.
    ink = rng.uniform(20_000, 50_000) / np.pi * cover[y, x, None] * np.ones(spec.channels)
    return deposits(x + float(width - room), y.astype(float), 2.0, ink, rng)


def _colours(spec: SlideSpec, count: int, rng: np.random.Generator) -> Floats:
    return rng.lognormal(0, 0.7, (count, spec.channels))


def _wander(
    start: complex, length: float, step: float, bend: float, rng: np.random.Generator
) -> Array:
    heading = rng.uniform(0, 2 * np.pi) + rng.normal(0, bend, int(length / step) + 2).cumsum()
    return np.asarray(start + step * np.exp(1j * heading).cumsum())


def _stroke(
    spec: SlideSpec,
    path: Array,
    breadth: float,
    level: float,
    rng: np.random.Generator,
    *,
    soft: bool = False,
) -> Deposits:
    """Overlapping deposits along a path, which add up to about `level`, waxing and waning."""
    overlap = breadth / abs(path[1] - path[0])
    swell = 1 + 0.5 * np.sin(np.linspace(0, rng.uniform(3, 15), path.size) + rng.uniform(0, 7))
    amounts = level / overlap * swell[:, None] * _colours(spec, 1, rng)
    return deposits(path.real, path.imag, breadth, amounts, rng, edge=breadth if soft else 1.0)


def _label(
    spec: SlideSpec, height: int, width: int, rng: np.random.Generator
) -> Iterator[Deposits]:
    edge = 0.4 * spec.pitch_x + 1j * np.arange(height + 1)
    yield _stroke(spec, edge, 0.6 * spec.pitch_x, 12000, rng, soft=True)
    bar = 1j * (height - np.arange(2 * spec.pitch_y, (LABEL_PITCHES - 1) * spec.pitch_y))
    module = max(spec.pitch_x / 4, 2)
    ink = 15000 * _colours(spec, 1, rng)
    x = 0.15 * width
    while x < 0.85 * width:
        breadth, space = module * rng.integers(1, 4, 2)
        yield deposits(bar.real + x + breadth / 2, bar.imag, breadth, ink / breadth, rng)
        x += breadth + space
