"""One logistic response for all of a slide's dilution series, along which each sample slides
(the joint model of Hu 2007, doi:10.1093/bioinformatics/btm283).
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from scipy.special import expit

from spotwise.assays.robust import robust_sd
from spotwise.model import Booleans, Floats, Integers

_ROUNDS = 5
_STEPS = 20
_TRIES = 100
_FLAWED = 0.02
"""The share of the spots that may read anything."""
_HUBER = 1.5
_STRAY = 4
_REACH = 1.5
"""SDs of a spot by which a series must stand clear of the curve's ends to have a level."""
_LOW = np.array([-np.inf, -3, np.log(0.1)])
_HIGH = np.array([np.inf, 5, np.log(4)])
"""Of the floor, the log of the height and the log of the slope, for signals that span about 1. A
slide that never saturates shows only the curve's foot, and ends at the greatest height."""


@dataclass(frozen=True)
class Curve:
    levels: Floats
    """Per sample: log2 of its amount, from an arbitrary 0."""
    errors: Floats
    below: Booleans
    above: Booleans
    """The samples that lie at an end of the curve, whose level is only that limit."""
    discordant: Booleans
    """The samples of which over a third of the spots are far off the curve."""
    fitted: Floats
    """Per spot."""


def fit_curve(signals: Floats, steps: Floats, samples: Integers, clipped: Booleans) -> Curve:
    """`steps` is log2 of each spot's share of its neat sample. A `clipped` signal is a minimum."""
    unit = np.ptp(np.quantile(signals, [0.01, 0.99])) or np.ptp(signals)
    y, sizes = signals / unit, np.bincount(samples)
    floor = np.quantile(y, 0.01) - 0.03
    shape = np.array([floor, np.log(1.2 * (y.max() - floor)), np.log(0.7)]).clip(_LOW, _HIGH)
    shares = ((y - floor) / np.exp(shape[1])).clip(0.01, 0.99)
    levels = np.bincount(samples, np.log(shares / (1 - shares)) / 0.7 - steps) / sizes
    first, last = np.full((2, len(sizes)), [[-np.inf], [np.inf]])
    np.maximum.at(first, samples, steps)
    np.minimum.at(last, samples, steps)

    def predict(shape: Floats, levels: Floats) -> tuple[Floats, Floats, Floats]:
        """The signals, and their derivatives by the shape and by the level."""
        height, slope = np.exp(shape[1:])
        x = levels[samples] + steps
        share = expit(slope * x)
        rise = height * slope * share * (1 - share)
        by_shape = np.column_stack([np.ones_like(x), height * share, rise * x])
        return shape[0] + height * share, by_shape, rise

    def misfit(fitted: Floats) -> Floats:
        return np.where(clipped & (fitted > y), 0, y - fitted)

    def ends(shape: Floats, bottom: float, top: float) -> tuple[Floats, Floats]:
        """The levels at which the strongest spot sinks into the floor and the weakest tops out."""
        shares = np.clip(np.array([bottom, top]) / np.exp(shape[1]), 1e-7, 0.25)
        low, high = np.log((1 - shares) / shares) / np.exp(shape[2])
        return -low - first, high - last

    noise = np.full(len(y), 0.05)
    weights, bottom, top = noise**-2, 0.05, 0.05
    freedom = max(1 - (len(sizes) + 3) / len(y), 0.1)
    for _ in range(_ROUNDS):
        damping = 1e-2
        for _ in range(_STEPS):
            # Levenberg-Marquardt, with the levels eliminated: each concerns its own spots only.
            fitted, by_shape, rise = predict(shape, levels)
            left = misfit(fitted)
            live = weights * (left != 0)
            own = np.bincount(samples, live * rise**2) * (1 + damping) + 1e-3
            cross = np.column_stack([np.bincount(samples, live * rise * d) for d in by_shape.T])
            pull = np.bincount(samples, live * rise * left)
            normal = (by_shape.T * live) @ by_shape
            normal += np.diag(damping * np.diag(normal) + 1e-9) - (cross.T / own) @ cross
            move = np.linalg.solve(normal, by_shape.T @ (live * left) - cross.T @ (pull / own))
            tried = (shape + move).clip(_LOW, _HIGH)
            moved = levels + ((pull - cross @ (tried - shape)) / own).clip(-2, 2)
            moved = moved.clip(*ends(tried, bottom / 10, top / 10))
            if weights @ misfit(predict(tried, moved)[0]) ** 2 < weights @ left**2:
                shape, levels, damping = tried, moved, damping / 5
            else:
                damping *= 5
        fitted = predict(shape, levels)[0]
        left = misfit(fitted)[~clipped] / np.sqrt(freedom)
        added, scaled = _noise(fitted[~clipped] - shape[0], left)
        bottom, top = np.sqrt([added, added + scaled * np.exp(2 * shape[1])])

        # A speck can hold a series at a wrong level, from which no small step is better.
        options = np.vstack([levels, np.linspace(*ends(shape, bottom, top), _TRIES)])
        costs = []
        for option in options:
            fitted = predict(shape, option)[0]
            variances = added + scaled * (fitted - shape[0]) ** 2
            density = np.exp(-(misfit(fitted) ** 2) / variances / 2) / np.sqrt(
                2 * np.pi * variances
            )
            costs.append(np.bincount(samples, -np.log(density + _FLAWED)))
        costs[0] -= 4  # Only a try that is 50 times as likely wins.
        levels = options[np.argmin(costs, axis=0), np.arange(len(sizes))]

        fitted, _, rise = predict(shape, levels)
        left, noise = misfit(fitted), np.sqrt(added + scaled * (fitted - shape[0]) ** 2)
        off = np.maximum(np.abs(left) / noise, 1e-9)
        weights = noise**-2 * np.minimum(1, _HUBER / off) * np.minimum(1, _STRAY / off) ** 2

    low, high = ends(shape, _REACH * bottom, _REACH * top)
    information = np.bincount(samples, weights * ~clipped * rise**2)
    errors = 1 / np.sqrt(np.maximum(information, 1e-6))
    above = (levels > high) | (np.bincount(samples, ~clipped) == 0)
    limited = levels.clip(low, high)
    discordant = np.bincount(samples, off > _STRAY) > sizes / 3
    fitted = predict(shape, limited)[0] * unit
    return Curve(limited, errors, levels < low, above, discordant, fitted)


def _noise(heights: Floats, residuals: Floats) -> tuple[float, float]:
    """A spot's variance is the first number, plus the second times its height squared."""
    bins = np.array_split(np.argsort(heights), np.clip(len(heights) // 30, 1, 10))
    variances = np.array([robust_sd(residuals[some]) ** 2 for some in bins])
    variances = np.maximum(variances, 1e-10)
    terms = np.array([[1, np.median(heights[some]) ** 2] for some in bins])
    (added, scaled), _ = nnls(terms / variances[:, None], np.ones(len(bins)))
    return max(added, variances.min() / 4), scaled
