"""The step `compare`, from files to files."""

from pathlib import Path

import polars as pl

from spotwise.cluster.compare import agreement, known_labels, summary
from spotwise.errors import InputError, SpotwiseError
from spotwise.formats.results.clusters import read_known, read_members
from spotwise.formats.results.summaries import read_quality
from spotwise.formats.text.output import atomic, refuse_overwrite, write_tsv
from spotwise.report.figures.charts import homogeneity_separation


def compare(clusterings: list[Path], *, output: Path, known: Path | None = None) -> None:
    """Compare clusterings with each other and with known labels.

    `spotwise compare --help` explains the parameters.
    """
    table_path, plot_path = output / "comparison.tsv", output / "comparison.svg"
    refuse_overwrite([output, table_path, plot_path], [known])
    for folder in clusterings:
        if not (folder / "quality.tsv").is_file():
            raise InputError(folder, "has no quality.tsv; name a folder of `spotwise cluster`")
    members = [read_members(folder / "clusters.tsv") for folder in clusterings]
    ids = members[0][:, 0]
    for folder, clusters in zip(clusterings, members, strict=True):
        if not clusters[:, 0].equals(ids):
            problem = f"has other rows than {clusterings[0]}; compare clusterings of one matrix"
            raise InputError(folder, problem)
    names = [folder.absolute().name for folder in clusterings]
    if len(set(names)) < len(names):
        names = list(map(str, clusterings))
    table = pl.concat(
        summary(name, clusters, read_quality(folder / "quality.tsv"))
        for name, clusters, folder in zip(names, members, clusterings, strict=True)
    )
    if known:
        classes = read_known(known)
        try:
            labels = known_labels(ids, classes)
        except SpotwiseError as error:
            raise InputError(known, str(error)) from None
        table = table.hstack(pl.DataFrame([agreement(labels, one["cluster"]) for one in members]))
    with atomic(plot_path) as scratch:
        scratch.write_bytes(homogeneity_separation(table))
    write_tsv(table, table_path)
