"""Support vector machines and boosting, tuned by an inner cross-validation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from spotwise.classify.features import rank_features
from spotwise.model import Booleans, Floats, Integers
from spotwise.settings.classify import ClassifySettings

_FOLDS = 5
_ENOUGH_HELD_OUT = 200
"""Rows on which to compare candidates. More would cost time and change little."""
_COUNTS = (10, 30, 100, 300, 1000, 3000)
_STRENGTHS = {"linear_svm": (1, 10, 100), "kernel_svm": (1, 10), "boosting": (1, 3)}


@dataclass(frozen=True)
class Candidate:
    features: int
    strength: int
    """An SVM's cost of a margin error, or the depth of boosted trees."""


def folds(classes: Integers, most: int, seed: int) -> Iterator[tuple[Integers, Integers]]:
    """Training and test rows, with every class in both.

    Parameters
    ----------
    classes
        Each row's class, from 0.
    most
        The number of folds, unless a class has fewer rows.
    seed
        Decides the folds.
    """
    count = min(most, np.bincount(classes).min())
    yield from StratifiedKFold(count, shuffle=True, random_state=seed).split(classes, classes)


def tune(values: Floats, classes: Integers, settings: ClassifySettings) -> list[Candidate]:
    """The candidates that cross-validation cannot tell from the best; they will vote.

    With few rows many tie, and to pick one of them would be to pick by luck.

    Parameters
    ----------
    values
        (rows, features), with NaN where a value is missing.
    classes
        Each row's class, from 0.
    settings
        The method and the seed.
    """
    width = values.shape[1]
    counts = [*(count for count in _COUNTS if 2 * count <= width), width]
    if settings.method == "boosting":  # trees choose for themselves, and are slow on many
        counts = sorted({min(count, width) for count in (30, 300)})
    candidates = [Candidate(n, c) for n in counts for c in _STRENGTHS[settings.method]]
    splits = list(folds(classes, 3 if settings.method == "boosting" else _FOLDS, settings.seed))
    right, truth = [], []
    for train, test in islice(splits, _ENOUGH_HELD_OUT // len(splits[0][1]) + 1):
        scores = class_scores(values[train], classes[train], values[test], candidates, settings)
        right.append(scores.argmax(axis=2) == classes[test])
        truth.append(classes[test])
    held_out = np.concatenate(truth)
    errors = 1 - balanced_accuracy(np.hstack(right), held_out)
    least = errors.min()
    margin = np.sqrt(least * (1 - least) / len(held_out)) + 1e-9
    return [one for one, error in zip(candidates, errors, strict=True) if error <= least + margin]


def balanced_accuracy(right: Booleans, classes: Integers) -> Floats:
    """The mean over classes of the share that is right, along the last axis.

    Parameters
    ----------
    right
        Whether each row was predicted correctly, along the last axis.
    classes
        Each row's class, from 0.
    """
    sizes = np.bincount(classes)
    return np.asarray(np.round(right @ (1 / sizes[classes]) / np.count_nonzero(sizes), 9))


def class_scores(
    values: Floats,
    classes: Integers,
    new: Floats,
    candidates: Sequence[Candidate],
    settings: ClassifySettings,
) -> Floats:
    """(candidates, new rows, classes), highest for the predicted class.

    Parameters
    ----------
    values
        (rows, features), with NaN where a value is missing.
    classes
        Each row's class, from 0.
    new
        The rows to predict.
    candidates
        The models to train.
    settings
        The method and the seed.
    """
    features, scores = rank_features(values, classes), []
    for count, alike in groupby(candidates, lambda one: one.features):
        known, unknown = features.best(values, count), features.best(new, count)
        if settings.method != "boosting":
            known, unknown = _compact(known, unknown)
        for candidate in alike:
            with config_context(assume_finite=True, skip_parameter_validation=True):
                scores.append(_scores(known, classes, unknown, candidate.strength, settings))
    return np.array(scores)


def _scores(
    known: Floats, classes: Integers, unknown: Floats, strength: int, settings: ClassifySettings
) -> Floats:
    model: Any
    if settings.method == "boosting":
        model = GradientBoostingClassifier(
            n_estimators=60,
            learning_rate=0.15,
            max_depth=strength,
            max_features="sqrt",
            random_state=settings.seed,
        )
        model.fit(known, classes, sample_weight=1 / np.bincount(classes)[classes])
        return np.asarray(model.predict_proba(unknown))
    kernel = "linear" if settings.method == "linear_svm" else "rbf"
    model = SVC(
        C=strength, kernel=kernel, gamma=0.5, class_weight="balanced", decision_function_shape="ovo"
    )
    # Each pair of classes has a margin. A class scores the worst of its own against any other.
    margins = model.fit(known, classes).decision_function(unknown).reshape(len(unknown), -1)
    count = classes.max() + 1
    duels = np.full((len(unknown), count, count), np.inf)
    first, second = np.triu_indices(count, 1)
    margins *= -1 if count == 2 else 1  # scikit-learn's sign is reversed for two classes
    duels[:, first, second], duels[:, second, first] = margins, -margins
    return np.asarray(duels.min(axis=2))


def _compact(known: Floats, unknown: Floats) -> tuple[Floats, Floats]:
    """Rows of mean length 1, in no more dimensions than the known ones span, which is faster."""
    size = np.sqrt((known**2).sum(axis=1).mean()) or 1.0
    known, unknown = known / size, unknown / size
    if known.shape[1] <= 2 * len(known):
        return known, unknown
    variances, vectors = np.linalg.eigh(known @ known.T)
    roots = np.sqrt(np.maximum(variances, 1e-9))
    return vectors * roots, unknown @ known.T @ vectors / roots
