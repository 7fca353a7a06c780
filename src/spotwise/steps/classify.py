"""The step `classify`, from files to files."""

import logging
from pathlib import Path

from spotwise.classify.learn import classify_matrix, verdict
from spotwise.errors import InputError, SpotwiseError
from spotwise.formats.sheets.labels import read_labels
from spotwise.formats.text.output import refuse_overwrite, write_tsv
from spotwise.settings.classify import ClassifySettings
from spotwise.settings.expression import BetweenSettings
from spotwise.settings.tables import MatrixSettings
from spotwise.steps.matrix import read_values

log = logging.getLogger(__name__)

_TABLES = ("predictions", "confusion", "features", "summary")


def classify(
    matrix: Path,
    *,
    labels: Path,
    output: Path,
    exact: bool = False,
    settings: ClassifySettings | None = None,
    values: MatrixSettings | None = None,
    between: BetweenSettings | None = None,
) -> None:
    """Learn known labels of samples or genes, and predict the rest.

    `spotwise classify --help` explains the parameters.
    """
    settings = settings or ClassifySettings()
    paths = {name: output / f"{name}.tsv" for name in _TABLES}
    refuse_overwrite([output, *paths.values()], [matrix, labels])
    known = read_labels(labels, settings.of, settings.column)
    expression = read_values(matrix, values, between, exact=exact)
    try:
        result = classify_matrix(expression, known, settings)
    except SpotwiseError as error:
        raise InputError(labels, str(error)) from None
    for name, path in paths.items():
        write_tsv(getattr(result, name), path)
    found = result.summary.row(0, named=True)
    better = found["better_than_chance"]
    sentence = verdict(found["balanced_accuracy"], found["chance"], found["p_value"], better)
    log.log(logging.INFO if better else logging.WARNING, "%s", sentence)
