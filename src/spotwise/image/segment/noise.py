"""How a pixel's noise grows with the signal, measured inside the slide's own spots."""

import numpy as np
from scipy import optimize

from spotwise.image.picture import Picture, Window
from spotwise.image.profile import EDGE, RADIUS
from spotwise.image.tiles import squares
from spotwise.model import Floats, Noise

_GRAIN = 5.0
"""Pixels to a grain of a spot's texture."""


def noise_sample(window: Window, profiles: Floats, bare: Floats, sharing: Floats) -> Floats:
    """For each spot and channel, a row: its excess scatter, then the terms that should explain it.

    Texture is the same in all dyes, so what one channel does not share with the next is noise.
    `sharing` is, for each channel, how many pixels count as one in a sum. A lone channel is
    compared with the spot's mean, which makes its standard errors cautious.
    """
    net, state, xy = window.values, window.state, profiles[:, :2] - window.corner
    channels = len(net)
    y, x, distance = squares(xy, float(profiles[:, RADIUS].max()) + 1, state.shape)
    # On the edge, a hair of misalignment looks like noise but cancels over the spot.
    flat = np.maximum(profiles[:, RADIUS] - profiles[:, EDGE], np.minimum(profiles[:, RADIUS], 2.6))
    inside = distance < flat[:, None, None]
    size = inside.sum(axis=(1, 2))
    usable = (size >= 6) & ~(inside & (state[y, x] > 0)).any(axis=(1, 2))
    inside, size, bare = inside[usable], size[usable], bare[usable] * sharing
    patches = net[:, y[usable], x[usable]] * inside
    means = np.maximum(patches.sum(axis=(2, 3)) / size, np.sqrt(bare.T))

    rows = np.zeros((channels, len(size), channels + 3))
    for channel, row in enumerate(rows):
        other = (channel + 1) % channels
        ratio = means[channel] / means[other] if channels > 1 else 0 * size
        partner = patches[other] * ratio[:, None, None]
        residual = patches[channel] - partner
        residual -= residual.sum(axis=(1, 2), keepdims=True) / size[:, None, None] * inside
        shared = (sharing[channel] + sharing[other]) / 2 if channels > 1 else _GRAIN
        row[:, 0] = (
            np.square(residual).sum(axis=(1, 2)) * shared / np.maximum(size - shared, size / 2)
        )
        row[:, 1] = bare[:, channel] + ratio**2 * bare[:, other]
        row[:, 2 + channel] += means[channel]
        row[:, 2 + other] += ratio**2 * means[other]
        row[:, -1] = min(channels, 2) * np.square(patches[channel]).sum(axis=(1, 2)) / size
    return rows.reshape(-1, channels + 3)


def fit_noise(sample: Floats, picture: Picture) -> Noise:
    """Non-negative least squares on relative errors, leaving out spots that hold dirt."""
    # Most spots have one colour, so they cannot tell the channels' gains apart. The background can.
    gains = picture.noise**2 / np.maximum(picture.level, 5 * picture.noise)
    if len(sample) < 10:
        return Noise(gains.astype(np.float32), 0.1)
    observed, bare = sample[:, 0], sample[:, 1]
    terms = np.column_stack([sample[:, 2:-1] @ gains, sample[:, -1]])
    expected = bare + 0.01 * terms[:, 1]
    for _ in range(6):
        relative = observed / expected
        kept = relative < 5 * max(np.median(relative), 0.2)
        design, target = (terms / expected[:, None])[kept], (relative - bare / expected)[kept]
        best = optimize.nnls(design, target)[0]
        expected = bare + terms @ best
    return Noise((best[0] * gains).astype(np.float32), float(np.sqrt(best[1])))
