"""Classification: the published test sets, beside a plain linear SVM, and shuffled labels."""

from pathlib import Path

import numpy as np
import polars as pl
from sklearn.svm import SVC

from benchmarks.measure import Options, print_table
from spotwise.classify.learn import classify_matrix
from spotwise.settings.classify import ClassifySettings
from spotwise.settings.tables import MatrixSettings
from spotwise.steps.matrix import read_log2

Study = tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]
"""A log matrix, then `id` and `label` of its training samples and of its test samples."""


def golub(data: Path) -> Study:
    folder = data / "matrices/golub1999"
    samples = pl.read_csv(folder / "samples.tsv", separator="\t", infer_schema=False)
    train, test = (
        samples.filter(set=name).select(id="sample", label="ALL.AML") for name in ("train", "test")
    )
    return read_log2(folder / "matrix.tsv.gz", MatrixSettings()), train, test


def khan(data: Path) -> Study:
    folder, values, labels = data / "matrices/khan2001", [], []
    for name in ("train", "test"):
        rows = pl.read_csv(folder / f"Khan_x{name}.csv.gz", infer_schema=False).cast(pl.Float64)
        ids = [f"{name}{n + 1}" for n in range(len(rows))]
        values.append(pl.DataFrame(rows.to_numpy().T, ids, orient="row"))
        classes = pl.read_csv(folder / f"Khan_y{name}.csv", infer_schema=False)["x"]
        labels.append(pl.DataFrame({"id": ids, "label": classes}))
    genes = pl.Series("gene", rows.columns)
    return pl.DataFrame([genes, *values[0], *values[1]]), labels[0], labels[1]


def right(study: Study, settings: ClassifySettings) -> int:
    matrix, train, test = study
    predictions = classify_matrix(matrix, train, settings).predictions
    return len(predictions.join(test, left_on=["sample", "predicted"], right_on=["id", "label"]))


def run(options: Options) -> None:
    if not (options.data / "matrices/golub1999").is_dir():
        print(f"\nClassification is skipped: there is no Golub matrix in {options.data}.")
        return
    studies = {"Golub": golub(options.data), "Khan": khan(options.data)}
    methods = ("linear_svm", "kernel_svm", "boosting")
    print_table(
        "Test samples right, for each seed of the folds",
        ["study", "of", *methods, "scikit-learn's linear SVM on all genes"],
        (
            [
                name,
                len(study[2]),
                *(
                    [right(study, ClassifySettings(method=m, seed=s)) for s in range(options.seeds)]
                    for m in methods
                ),
                _plain_svm(*study),
            ]
            for name, study in studies.items()
        ),
    )
    shuffles = 20 * options.seeds
    print_table(
        f"Training labels shuffled {shuffles} times",
        ["study", "chance", "mean balanced accuracy", "called better than chance"],
        ([name, *_shuffled(study, shuffles)] for name, study in studies.items()),
    )


def _plain_svm(matrix: pl.DataFrame, train: pl.DataFrame, test: pl.DataFrame) -> int:
    known, new = (matrix[part["id"].to_list()].to_numpy().T for part in (train, test))
    predicted = SVC(kernel="linear").fit(known, train["label"].to_list()).predict(new)
    return int(np.sum(predicted == test["label"].to_numpy()))


def _shuffled(study: Study, shuffles: int) -> list[str]:
    matrix, train, _ = study
    matrix, label = matrix.select("gene", *train["id"]), pl.col("label")
    trials = pl.concat(
        classify_matrix(matrix, train.with_columns(label.shuffle(n)), ClassifySettings()).summary
        for n in range(shuffles)
    )
    shares = trials.select("chance", "balanced_accuracy", "better_than_chance").mean()
    return [f"{share:.1%}" for share in shares.row(0)]
