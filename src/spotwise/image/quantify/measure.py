"""Measure every spot, tile by tile."""

from dataclasses import dataclass

import numpy as np

from spotwise.image.background import Background, estimate_background
from spotwise.image.halo import fit_halos
from spotwise.image.picture import Picture, Window
from spotwise.image.profile import EDGE, RADIUS, profiles_of, render
from spotwise.image.quantify.estimate import Scene, estimate_spots
from spotwise.image.smooth import box_sum
from spotwise.image.streaks import STREAK_VARIATION, find_streaks
from spotwise.image.surround import UNEVEN, measure_surround, without_spill
from spotwise.image.tiles import Tile, make_tiles, squares
from spotwise.model import Array, Booleans, Floats, Pixel, Segments
from spotwise.threads import in_threads

_BARE, _DIRT = int(Pixel.BACKGROUND), int(Pixel.DIRT)
_HALO_ERROR = 0.1
"""The relative error of the halo that a spot's neighbours cast on it."""
_RINGING, _JPEG_BLOCK = 0.04, 8
"""Compressing or resampling a picture moves this share of the light within so many pixels."""
_ROUNDING = 0.15
"""In grey levels: what is left of rounding in a spot's mean, where no noise dithers it."""
_DIM, _DIM_HALO = 2.0, 0.3
"""Spots' light is dim if it is under so many times the glass's unevenness, plus so much halo."""


@dataclass(frozen=True)
class Measurements:
    """(spot, channel), and NaN for a spot that is off the picture."""

    signal: Floats
    """Unbiased, so noise can make it negative."""
    error: Floats
    background: Floats
    covariance: Floats
    """(spot,): of the errors of the first two channels."""
    usable: Floats
    """(spot,): the share of the spot that is clean and on the picture."""


def measure_spots(picture: Picture, segments: Segments) -> Measurements:
    channels, spacing = len(picture.noise), segments.spacing
    profiles, heights = profiles_of(segments.spots, channels)
    extents, streaked = (segments.spots[name].to_numpy() for name in ("extent", "streaked"))
    xy = profiles[:, :2]
    tiles = make_tiles(xy, picture.scan.shape, spacing)
    halos = fit_halos(picture, segments.mask, tiles, profiles, heights, spacing)
    background = estimate_background(picture, segments.mask, tiles, spacing, halos)
    radius, edge = np.median(profiles[:, RADIUS : EDGE + 1], axis=0)
    whole_numbers = np.array([c.pixels.dtype.kind == "u" for c in picture.scan.channels])
    pad = int(1.2 * spacing) + 2
    estimates = np.empty((len(xy), 3, channels), np.float32)
    pixel_variance = background.at(background.variance, xy)
    levels = background.at(background.level, xy) + background.stripes_at(xy)
    level_variance = background.at(background.error, xy)
    level_variance += whole_numbers * _ROUNDING**2 * np.exp(-pixel_variance)
    covariance = np.empty(len(xy), np.float32)

    def measure(tile: Tile) -> None:
        (window, halo), own = background.net(picture, tile, pad), tile.own
        net, mask = window.values, tile.cut(segments.mask, pad)
        near = window.local(profiles[tile.near])
        light, tolerances = render(near, heights[tile.near], picture.noise, spacing, net.shape)
        centres, bare = near[: len(own), :2], pixel_variance[own]
        serves = _ring_pixels(picture, background, window, mask, light, halo, bare)
        in_sums = bare * background.sharing
        ring = measure_surround(window, serves, centres, in_sums, float(radius), spacing)
        if halos:
            ring = without_spill(ring, halos.table[0] * heights[own])
        levels[own] += ring.offset
        covariance[own] = ring.covariance
        level_variance[own] += ring.variance
        if halos and halo is not None:
            levels[own] += (cast := _at(halo, centres))
            from_others = np.maximum(cast - halos.table[0] * heights[own], 0)
            level_variance[own] += (_HALO_ERROR * from_others) ** 2
        if picture.for_display:
            reach = int(radius) + _JPEG_BLOCK
            around = _at(box_sum(light, reach), centres) / (2 * reach + 1) ** 2
            level_variance[own] += (_RINGING * around) ** 2
        if len(under := own[streaked[own]]):
            local_noise = np.sqrt(bare[streaked[own]]).clip(picture.least_noise)
            streaks, _ = find_streaks(
                window, mask, profiles[under], heights[under], local_noise, spacing, confirm=False
            )
            radii = profiles[under, RADIUS, None, None]
            y, x, distance = squares(window.local(profiles[under]), float(radii.max()), mask.shape)
            inside = distance <= np.maximum(radii, 1)
            streak, masked = streaks[:, y, x], mask[y, x] == Pixel.DIRT
            # A streak is background, whether it was taken off or masked.
            cover = np.maximum(streak, (net[:, y, x] - light[:, y, x]) * masked)
            levels[under] += (cover * inside).sum(axis=(2, 3)).T / inside.sum(axis=(1, 2))[:, None]
            light += streaks
            streaks *= STREAK_VARIATION
            tolerances += streaks

        noise = np.empty((len(own), channels, 3), np.float32)
        noise[..., 0], noise[..., 1] = bare, segments.noise.gain
        noise[..., 2] = segments.noise.speckle**2
        model, out = Scene(net, window.state, mask, light, tolerances), estimates[own]
        spots = (near[: len(own)], heights[own], ring.offset, extents[own])
        estimate_spots(model, *spots, noise, background.correlation, edge, segments.shaped, out)
        estimates[own] = out

    in_threads(measure, [tile for tile in tiles if len(tile.own)])
    # Blur carries part of every spot's light past its edge; this gives a typical spot's back.
    kept = 1 - 0.514 * edge * radius / (radius**2 + edge**2 / 5) if segments.shaped else 1
    signal, variance = estimates[:, 0] / kept, estimates[:, 1] / kept**2
    levels[np.isnan(signal)] = np.nan
    error = np.sqrt(variance + level_variance)
    return Measurements(signal, error, levels, covariance, estimates[:, 2, 0].copy())


def _at(pictures: Floats, xy: Floats) -> Floats:
    """(spot, channel): the pixel nearest to each point."""
    y, x, _ = squares(xy, 0, pictures.shape[1:])
    return pictures[:, y.ravel(), x.ravel()].T


def _ring_pixels(
    picture: Picture,
    background: Background,
    window: Window,
    mask: Array,
    light: Floats,
    halo: Floats | None,
    variance: Floats,
) -> Booleans:
    """The pixels from which to read the local background.

    On uneven glass and among halos, nearness counts for more than purity. So there the dim edges of
    spots serve too, and a blank site has a whole ring even in a crowded print.
    """
    even = UNEVEN * picture.noise.astype(np.float32) ** 2
    if halo is None and np.mean(variance > even) < 0.25:
        return np.asarray(mask == _BARE)
    excess = background.over(background.variance, window) - even[:, None, None]
    least = (picture.least_noise * picture.for_display)[:, None, None]
    dim = _DIM * np.maximum(np.sqrt(excess.clip(0)), least) + (
        0 if halo is None else _DIM_HALO * halo
    )
    return np.asarray((mask == _BARE) | ((mask != _DIRT) & (light < dim).all(axis=0)))
