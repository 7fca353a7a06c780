"""Feature selection and scaling, from the training rows alone."""

from dataclasses import dataclass

import numpy as np

from spotwise.model import Floats, Integers


@dataclass(frozen=True)
class Features:
    order: Integers
    """The features that vary, best first. The classes take turns, so that each has its markers."""
    means: Floats
    scales: Floats
    scores: Floats
    """(classes, features): how far a class stands above the rest, as a t statistic."""

    def best(self, values: Floats, count: int) -> Floats:
        """The first `count` features, scaled. A missing value takes the training mean."""
        chosen = self.order[:count]
        return np.nan_to_num((values[:, chosen] - self.means[chosen]) / self.scales[chosen])


def rank_features(values: Floats, classes: Integers) -> Features:
    """Rank the features by how well they tell each class from the rest.

    Parameters
    ----------
    values
        (rows, features), with NaN where a value is missing.
    classes
        Each row's class, from 0.
    """
    seen = np.isfinite(values)
    means = np.nansum(values, axis=0) / np.maximum(seen.sum(axis=0), 1)
    centred = np.nan_to_num(values - means)
    members = (classes == np.arange(classes.max() + 1)[:, None]).astype(float)
    sizes, sums = members.sum(axis=1, keepdims=True), members @ centred
    squares = np.einsum("ij,ij->j", centred, centred)
    varies = squares > 1e-12 * squares.max()
    total = np.sqrt(squares / len(values))
    within = np.sqrt(np.maximum(squares - (sums**2 / sizes).sum(axis=0), 0) / len(values))
    # As in SAM, a typical spread is added, so that a feature cannot shine by hardly varying.
    typical = np.median(total[varies]) if varies.any() else 1.0
    scores = sums / np.sqrt(sizes * (1 - sizes / len(values))) / ((within + typical) / 2)
    turns = np.argsort(-np.abs(scores), axis=1, kind="stable").T.ravel()
    order = turns[np.sort(np.unique(turns, return_index=True)[1])]
    return Features(order[varies[order] | ~varies.any()], means, (total + typical) / 2, scores)
