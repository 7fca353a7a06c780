"""Supervised classification, with its accuracy measured by nested cross-validation."""

import logging
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import ndtr

from spotwise.classify.features import rank_features
from spotwise.classify.models import Candidate, balanced_accuracy, class_scores, folds, tune
from spotwise.classify.replicates import subject_means, subjects_of
from spotwise.errors import SpotwiseError
from spotwise.model import Floats, Integers
from spotwise.settings.classify import ClassifySettings

log = logging.getLogger(__name__)

MIN_CLASS = 3
"""One to test, one to tune on and one to train on."""
MAX_CLASSES = 50
MAX_LABELLED = 20_000
_SIGNIFICANT = 0.05
_FOLDS = 5
_MARKERS = 1000


@dataclass(frozen=True)
class Classification:
    predictions: pl.DataFrame
    """`sample` or `gene`, `label`, `predicted`, `margin`. A labelled row is predicted by a model
    that never saw it."""
    confusion: pl.DataFrame
    """`label predicted count`, from cross-validation."""
    features: pl.DataFrame
    """`gene` or `sample`, `class`, `score`, `stability`, best first."""
    summary: pl.DataFrame
    """One row."""


def classify_matrix(
    matrix: pl.DataFrame, labels: pl.DataFrame, settings: ClassifySettings
) -> Classification:
    """Learn the labelled rows' classes, and predict every row's.

    Parameters
    ----------
    matrix
        `gene`, then a column of log2 values for each sample.
    labels
        `id label`, with distinct ids.
    settings
        What is classified, and by which method.
    """
    ids, features, values = _rows(matrix, settings.of)
    # A row that is mostly gaps would be filled with means, and get a class for no reason.
    gaps = np.isnan(values).mean(axis=1)
    usable = (1 - gaps) > np.median(1 - gaps) / 2
    if not usable.all():
        log.warning(
            "%d %s, such as `%s`, lack too many values to be classified",
            *((~usable).sum(), settings.of, ids.filter(~usable)[0]),
        )
    given = _labels_of(ids, labels)
    known = given.is_not_null().to_numpy() & usable
    names, classes = np.unique(np.array(given.filter(known).to_list(), str), return_inverse=True)
    _check_classes(names.tolist(), classes, settings.of)

    training = values[known]
    subjects = (
        subjects_of(training, classes) if settings.of == "samples" else np.arange(len(classes))
    )
    if (repeats := ids.filter(known).filter(~pl.Series(subjects).is_first_distinct())).len():
        log.warning(
            "%d samples, such as `%s`, are so like another of their class that they are taken for "
            "its replicates; each set is averaged, and counts once.",
            *(len(repeats), repeats[0]),
        )
        training = subject_means(training, subjects)
        classes = classes[np.unique(subjects, return_index=True)[1]]
        _check_classes(names.tolist(), classes, "subjects")

    scores, held_out = np.full((len(ids), len(names)), np.nan), np.empty((len(classes), len(names)))
    chosen = tune(training, classes, settings)
    # The smallest set that predicts as well as any.
    count = min(one.features for one in chosen)
    picks, splits = np.zeros(len(features)), list(folds(classes, _FOLDS, settings.seed))
    for train, test in splits:
        part = training[train], classes[train]
        own = tune(*part, settings)
        held_out[test] = _vote(*part, training[test], own, settings)
        picks[rank_features(*part).order[:count]] += 1 / len(splits)
    scores[known], guessed = held_out[subjects], held_out.argmax(axis=1)
    if (new := usable & ~known).any():
        scores[new] = _vote(training, classes, values[new], chosen, settings)

    best, ranked = scores.argmax(axis=1), np.sort(scores, axis=1)
    predicted = pl.Series(names[best].tolist()).set(pl.Series(~usable), None)
    confusion = np.zeros((len(names), len(names)), int)
    np.add.at(confusion, (classes, guessed), 1)
    markers = rank_features(training, classes)
    top = markers.order[:_MARKERS]
    marked = markers.scores[:, top].argmax(axis=0)
    return Classification(
        ids.to_frame().with_columns(
            label=given, predicted=predicted, margin=ranked[:, -1] - ranked[:, -2]
        ),
        pl.DataFrame(
            {
                "label": names.repeat(len(names)),
                "predicted": np.tile(names, len(names)),
                "count": confusion.ravel(),
            }
        ),
        features[top]
        .to_frame()
        .with_columns(
            pl.Series("class", names[marked]),
            score=markers.scores[marked, top],
            stability=picks[top],
        ),
        _summary(classes, guessed, int(new.sum()), count, settings),
    )


def chance_p_value(classes: Integers, predicted: Integers) -> float:
    """The chance of so high a balanced accuracy if the labels meant nothing.

    The mean and variance are those of shuffled labels, but the variance is doubled: in
    cross-validation each of two alike rows is predicted from the other, so luck counts twice.

    Parameters
    ----------
    classes
        Each row's class, from 0.
    predicted
        Each row's cross-validated prediction.
    """
    sizes, count = np.bincount(classes), classes.max() + 1
    worth = (classes[:, None] == np.arange(count)) / sizes / count
    guesses = predicted[:, None] == np.arange(count)
    worth, guesses = worth - worth.mean(axis=0), guesses - guesses.mean(axis=0)
    variance = ((worth.T @ worth) * (guesses.T @ guesses)).sum() / (len(classes) - 1)
    return float(ndtr(-(worth * guesses).sum() / np.sqrt(2 * variance))) if variance > 0 else 1.0


def _vote(
    values: Floats,
    classes: Integers,
    new: Floats,
    candidates: list[Candidate],
    settings: ClassifySettings,
) -> Floats:
    return np.asarray(class_scores(values, classes, new, candidates, settings).mean(axis=0))


def _rows(matrix: pl.DataFrame, of: str) -> tuple[pl.Series, pl.Series, Floats]:
    """What is classified, its features, and the values."""
    # Copies of a gene on both sides of a fold would vouch for each other.
    matrix = matrix.fill_nan(None).group_by("gene", maintain_order=True).mean()
    genes, samples = matrix["gene"], pl.Series("sample", matrix.columns[1:])
    values = matrix.drop("gene").to_numpy()
    if of == "genes":
        return genes, samples, np.ascontiguousarray(values)
    return samples, genes, np.ascontiguousarray(values.T)


def _labels_of(ids: pl.Series, labels: pl.DataFrame) -> pl.Series:
    """Ids match in any letter case, where that leaves no doubt."""
    keys, wanted = ids.str.to_lowercase(), labels["id"].str.to_lowercase()
    if keys.is_duplicated().any() or wanted.is_duplicated().any():
        keys, wanted = ids, labels["id"]
    strangers = labels["id"].filter(~wanted.is_in(keys.implode()))
    if len(strangers) == len(labels):
        raise SpotwiseError(
            f"no label names a {ids.name} of the matrix, such as `{ids[0]}`; check the ids, and "
            "that `of` (--of) says what they are"
        )
    if len(strangers):
        log.warning(
            "%d labelled %ss, such as `%s`, are not in the matrix",
            *(len(strangers), ids.name, strangers[0]),
        )
    return keys.replace_strict(wanted, labels["label"], default=None)


def _check_classes(names: list[str], classes: Integers, of: str) -> None:
    if not 2 <= len(names) <= MAX_CLASSES:
        raise SpotwiseError(
            f"classification needs 2 to {MAX_CLASSES} classes, and the {of} have {len(names)}"
        )
    if len(classes) > MAX_LABELLED:
        raise SpotwiseError(f"more than the limit of {MAX_LABELLED:,} {of} have labels")
    sizes = np.bincount(classes)
    if sizes.min() < MIN_CLASS:
        raise SpotwiseError(
            f"class `{names[sizes.argmin()]}` has {sizes.min()} of the {MIN_CLASS} {of} that it "
            "takes to learn and test a class; check its spelling, or empty its labels"
        )


def _summary(
    classes: Integers, predicted: Integers, new: int, features: int, settings: ClassifySettings
) -> pl.DataFrame:
    p_value = chance_p_value(classes, predicted)
    row = {
        "method": settings.method,
        "labelled": len(classes),
        "unlabelled": new,
        "features": features,
        "accuracy": float(np.mean(classes == predicted)),
        "balanced_accuracy": float(balanced_accuracy(classes == predicted, classes)),
        "chance": 1 / float(classes.max() + 1),
        "p_value": p_value,
        "better_than_chance": p_value < _SIGNIFICANT,
    }
    return pl.DataFrame([row])


def verdict(balanced: float, chance: float, p_value: float, better: bool) -> str:
    """One sentence on what the cross-validation showed.

    Parameters
    ----------
    balanced
        The balanced accuracy.
    chance
        What guessing would reach.
    p_value
        From `chance_p_value`.
    better
        Whether that is significant.
    """
    figures = f"{balanced:.0%} balanced accuracy against {chance:.0%} by chance, P = {p_value:.1g}"
    if better:
        return f"Cross-validation gives {figures}."
    return f"The classifier is no better than chance ({figures}); do not use its predictions."
