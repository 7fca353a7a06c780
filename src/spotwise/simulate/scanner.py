"""From dye on a slide to pixels: background, optics, noise and the converter."""

from dataclasses import dataclass
from io import BytesIO

import numpy as np
from PIL import Image
from scipy import ndimage, special

from spotwise.model import Array, Channel, Floats, Scan
from spotwise.simulate.deposits import TILE, Deposits, grain, paint
from spotwise.simulate.printing import Placement
from spotwise.simulate.spec import PIXEL_SIZE, WAVELENGTHS, SlideSpec
from spotwise.threads import chunks, in_threads

_STRIP_PIXELS = 2_000_000
_WAVES = 8
_CELLS_PER_PITCH = 6
"""Of the tile that gives the blotches, which makes them about as wide as a spot."""


@dataclass(frozen=True)
class BackgroundField:
    """A level times the exponential of a sum of standing waves."""

    level: float
    waves: Floats
    """(n, 5): amplitude, then frequency and phase along x, then along y."""

    def _factors(self, x: Array, y: Array) -> tuple[Floats, Floats]:
        amplitude, along_x, phase_x, along_y, phase_y = self.waves.T
        across = amplitude * np.cos(x[:, None] * along_x + phase_x)
        return across, np.cos(y[:, None] * along_y + phase_y)

    def at(self, x: Array, y: Array) -> Floats:
        """The background at each of some points."""
        sums = [np.vecdot(*self._factors(x[part], y[part])) for part in chunks(x.size, 100_000)]
        return np.asarray(self.level * np.exp(np.concatenate(sums)))

    def over(self, x: Array, y: Array) -> Floats:
        """The background at every pair of these rows and columns."""
        across, down = self._factors(x, y)
        return np.asarray(self.level * np.exp(down @ across.T))


def make_backgrounds(spec: SlideSpec, rng: np.random.Generator) -> list[BackgroundField]:
    """One for each dye. Half of the unevenness is common to them."""

    def waves() -> Floats:
        lengths = spec.pitch * np.exp(rng.uniform(np.log(15), np.log(200), (2, _WAVES)))
        amplitude = np.sqrt(lengths.min(axis=0))
        # Each product of cosines has variance 1/4, and a dye has two sets of waves.
        amplitude *= spec.background_spread * np.sqrt(2 / np.sum(amplitude**2))
        frequency, phase = 2 * np.pi / lengths, rng.uniform(0, 2 * np.pi, (2, _WAVES))
        return np.column_stack([amplitude, frequency[0], phase[0], frequency[1], phase[1]])

    common = waves()
    levels = spec.background * np.array([1.0, 0.75, 1.2, 0.9])[: spec.channels]
    return [BackgroundField(level, np.vstack([common, waves()])) for level in levels]


def noise_variance(spec: SlideSpec, light: Floats) -> Floats:
    """Of one pixel, in 16-bit counts."""
    return _light_variance(spec, light) + spec.read_noise**2 + 1 / (12 * spec.unit**2)


def _light_variance(spec: SlideSpec, light: Floats) -> Floats:
    return light * (spec.gain + spec.multiplicative_noise**2 * light)


def _detect(spec: SlideSpec, light: Floats, rng: np.random.Generator) -> Floats:
    # A photomultiplier's output is skewed like a gamma variate, not symmetric.
    scale = np.maximum(_light_variance(spec, light) / light, 1e-9)
    counts = scale * rng.standard_gamma(light / scale)
    counts += rng.normal(0, spec.read_noise, light.shape)
    counts -= spec.black_level
    return np.asarray(np.rint(counts * spec.unit).clip(0, spec.clip or spec.full_scale))


def _through_jpeg(pictures: list[Array], quality: int) -> list[Array]:
    """Several dyes are saved as the colours of one picture, and so bleed into each other."""
    colours = [*pictures, np.zeros_like(pictures[0])][:3]
    file = BytesIO()
    picture = Image.fromarray(np.dstack(colours) if len(pictures) > 1 else pictures[0])
    picture.save(file, "JPEG", quality=quality)
    return [np.array(band) for band in Image.open(file).split()[: len(pictures)]]


def _well(spec: SlideSpec, placement: Placement, x: Array, y: Array) -> Floats:
    """The share of the background that is left at these columns and rows."""
    centre_x, centre_y = placement.x.mean(), placement.y.mean()
    radius = np.hypot(placement.x - centre_x, placement.y - centre_y).max() + 1.5 * spec.pitch
    outside = np.hypot(x - centre_x, y[:, None] - centre_y) - radius
    return np.asarray(1 - spec.well * special.expit(outside / (0.1 * spec.pitch)))


def scan_slide(
    spec: SlideSpec,
    placement: Placement,
    dye: Deposits,
    backgrounds: list[BackgroundField],
    rng: np.random.Generator,
) -> Scan:
    """Scan in strips, so that little is held but the finished pixels."""
    height, width = shape = placement.shape
    probe, mottle = grain(rng), 1 + spec.mottle * grain(rng)
    tiles = [np.exp(spec.texture * probe + spec.dye_texture * grain(rng)) for _ in backgrounds]
    shares = np.linspace(-0.5, 0.5, spec.channels) * (spec.channels > 1)
    pictures = [np.empty(shape, np.min_scalar_type(spec.full_scale)) for _ in backgrounds]
    blotches, stripes = grain(rng), rng.standard_normal(height)
    halo_width = spec.halo_width * spec.pitch if spec.halo else 0
    pad = int(4 * max(spec.blur, halo_width) + 0.5)
    reach, x = dye.reach, np.arange(width)
    y_first = dye.shapes[:, 1] - reach - pad - abs(spec.dye_shift_y) - 1
    y_last = 2 * dye.shapes[:, 1] - y_first

    def scan_strip(job: tuple[slice, np.random.Generator]) -> None:
        rows, noise = job
        y = np.arange(rows.start, rows.stop)
        near = np.flatnonzero((y_first < rows.stop) & (y_last > rows.start))
        shapes, mottled = dye.shapes[near], mottle[np.ix_(y % TILE, x % TILE)]
        if spec.blotches:
            cells = np.meshgrid(y * _CELLS_PER_PITCH, x * _CELLS_PER_PITCH, indexing="ij")
            coarse = np.divide(cells, spec.pitch)
            texture = ndimage.map_coordinates(blotches, coarse, order=1, mode="grid-wrap")
            mottled *= np.exp(spec.blotches * texture)
        if spec.well:
            mottled *= _well(spec, placement, x, y)
        mottled *= np.exp(spec.stripes * stripes[rows, None])
        for channel, share in enumerate(shares):
            canvas = np.zeros((y.size + 2 * pad, width))
            if near.size:
                left, top = -share * spec.dye_shift_x, rows.start - pad - share * spec.dye_shift_y
                amounts = dye.amounts[near, channel]
                paint(canvas, left, top, shapes, reach[near], amounts, tiles[channel])
            signal = ndimage.gaussian_filter(canvas, spec.blur)[pad : pad + y.size]
            if spec.halo:
                signal += (
                    spec.halo * ndimage.gaussian_filter(canvas, halo_width)[pad : pad + y.size]
                )
            bare = backgrounds[channel].over(x, y) * mottled
            light = np.maximum(bare - signal if spec.dark else bare + signal, 1e-6)
            pictures[channel][rows] = _detect(spec, light, noise)

    strips = chunks(height, max(_STRIP_PIXELS // width, 32))
    in_threads(scan_strip, zip(strips, rng.spawn(len(strips)), strict=True))
    if spec.jpeg_quality:
        pictures = _through_jpeg(pictures, spec.jpeg_quality)
    channels = tuple(
        Channel(name, pixels, WAVELENGTHS.get(name), spec.full_scale)
        for name, pixels in zip(spec.channel_names, pictures, strict=True)
    )
    return Scan(channels, PIXEL_SIZE)
