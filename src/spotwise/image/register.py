"""Subpixel registration of the dyes' pictures."""

import logging

import numpy as np
from scipy import fft
from skimage.registration import phase_cross_correlation

from spotwise.model import Floats

log = logging.getLogger(__name__)

_MAX_SHIFT = 16
_SHIFT_PENALTY = 0.04
"""Per pixel of shift. Every spot also matches its neighbour, one pitch further on."""
_SIGNIFICANT = 8.0
"""Standard deviations by which a correlation peak must exceed chance."""
_TILE_RANGE = 2.7
"""Pixels by which a tile's own shift may differ from the slide's whole-pixel shift."""
_UPSAMPLING = 30


def channel_shifts(samples: Floats, centres: Floats) -> Floats:
    """Fit each channel's displacement as an affine function of the position on the slide.

    Parameters
    ----------
    samples
        (channel, tile, height, width), in units of noise above the background.
    centres
        (tile, 2): the x and y of each tile's middle.

    Returns
    -------
    planes
        (channel, 3, 2): the constant, x and y terms of (dx, dy).
    """
    planes = np.zeros((len(samples), 3, 2))
    if len(samples) == 1:
        return planes
    spectra = [_spectra(tiles) for tiles in samples]
    for index in range(1, len(samples)):
        planes[index] = _plane(spectra[0], spectra[index], centres)
    middle = np.array([1.0, *centres.mean(axis=0)]) @ planes
    if np.abs(middle).max() > 0.5:
        described = "; ".join(f"{dx:+.2f}, {dy:+.2f}" for dx, dy in middle[1:])
        log.info("Aligned the dyes, which lay %s pixels apart (x, y).", described)
    # Share the fractions out, so that interpolation blurs all channels alike and little.
    planes[:, 1:] -= planes[:, 1:].mean(axis=0)
    common = (middle - middle.round()).mean(axis=0) + middle.mean(axis=0).round()
    planes[:, 0] = middle - common - centres.mean(axis=0) @ planes[:, 1:]
    return planes


def _spectra(tiles: Floats) -> Floats:
    """Band-passed spectra of unit power: spot edges count, not gradients or a few bright specks."""
    height, width = tiles.shape[1:]
    # Levelled off, so that the spots' outlines are matched and not their brightness.
    tiles = np.maximum(tiles, -3, dtype=np.float32)
    tiles /= tiles + 8
    tiles -= tiles.mean(axis=(1, 2), keepdims=True)
    tiles *= np.outer(_taper(height), _taper(width))
    spectra = fft.fft2(tiles)
    frequency = np.hypot(fft.fftfreq(height)[:, None], fft.fftfreq(width))
    spectra *= (np.sqrt(frequency) * np.exp(-((frequency / 0.22) ** 2))).astype(np.float32)
    for spectrum in spectra:
        spectrum *= 1 / max(float(np.linalg.norm(spectrum)), 1e-20)
    return np.asarray(spectra)


def _taper(length: int) -> Floats:
    """A Tukey window."""
    edge = np.minimum(np.arange(length), np.arange(length)[::-1])
    return np.asarray(np.sin(np.pi / 2 * np.minimum(8 * edge / length, 1)) ** 2, np.float32)


def _whole_pixel_shift(first: Floats, second: Floats) -> tuple[Floats, float]:
    """The peak of all the tiles' cross-correlation, and its height. Short shifts are preferred."""
    correlation = fft.ifft2((np.conj(first) * second).sum(axis=0), norm="forward").real
    reach = min(_MAX_SHIFT, min(correlation.shape) // 4)
    dy, dx = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
    best = np.argmax(correlation[dy, dx] * np.exp(-_SHIFT_PENALTY * np.hypot(dx, dy)))
    return np.array([dx[best], dy[best]]), float(correlation[dy[best], dx[best]])


def _plane(first: Floats, second: Floats, centres: Floats) -> Floats:
    rough, height = _whole_pixel_shift(first, second)
    # A quarter of the frequencies pass the filter; each gives an independent term.
    chance = 2 / np.sqrt(first[0].size)
    plane = np.zeros((3, 2))
    if height < _SIGNIFICANT * chance * np.sqrt(len(first)):
        return plane
    plane[0] = rough
    shifts, errors = np.zeros((len(first), 2)), np.ones(len(first))
    for tile in np.flatnonzero(first.any(axis=(1, 2)) & second.any(axis=(1, 2))):
        shifts[tile, ::-1], errors[tile], _ = phase_cross_correlation(  # type: ignore[no-untyped-call]
            second[tile],
            first[tile],
            space="fourier",
            upsample_factor=_UPSAMPLING,
            normalization=None,
        )
    # A tile that is far from the rest has matched each spot with its neighbour.
    kept = (np.abs(shifts - rough).max(axis=1) <= _TILE_RANGE) & (errors < 1)
    if not kept.any():
        return plane
    shifts, likeness = shifts[kept], np.sqrt(1 - errors[kept] ** 2)
    weights = np.clip(likeness, 1e-3, 0.95) ** 2
    weights /= 1 - weights
    design = np.column_stack([np.ones(len(centres)), centres])[kept]
    plane[:1], scatter = _least_deviations(design[:, :1], shifts, weights)
    if np.count_nonzero(likeness > _SIGNIFICANT * chance) >= 8:
        # Two passes of a scanner can also differ in scale or angle.
        sloped, remaining = _least_deviations(design, shifts, weights)
        if remaining < scatter / 3:
            return sloped
    return plane


def _least_deviations(design: Floats, shifts: Floats, weights: Floats) -> tuple[Floats, float]:
    """Weighted least absolute deviations, since a tile with a hair on it can be far off.

    scikit-image's `ransac` takes no weights, and would count a blank tile like a full one.
    """
    misfit = np.ones(len(shifts))
    for _ in range(12):
        root = np.sqrt(weights / np.maximum(misfit, 0.02))[:, None]
        terms = np.linalg.lstsq(design * root, shifts * root)[0]
        misfit = np.hypot(*(shifts - design @ terms).T)
    return terms, float(np.average(np.maximum(misfit, 0.02), weights=weights))
