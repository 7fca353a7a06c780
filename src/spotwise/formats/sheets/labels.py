"""The known classes of samples or genes, by name."""

from pathlib import Path

import polars as pl

from spotwise.formats.text.table import read_table

_IDS = {
    "samples": ("sample", "sample id", "sample name", "slide", "array", "id", "name", "gene"),
    "genes": ("gene", "gene id", "id", "orf", "yorf", "probe", "name", "sample"),
}
_LABEL = ("class", "label", "group", "cluster")
# Fewer than stand for a missing number, since `none` and `-` are classes often enough.
_UNLABELLED = ("na", "n/a", "#n/a", "nan", "null", "?", "unknown")


def read_labels(path: Path, of: str, column: str | None = None) -> pl.DataFrame:
    """Distinct `id` and its `label`. Labels that differ only in case or spaces are one class."""
    table = read_table(path, required=[_IDS[of], column or _LABEL], comments=True)
    table = table.without_totals(table.text(_IDS[of]).name)
    ids, labels = table.text(_IDS[of]), table.text(column or _LABEL)
    table.refuse(ids.is_null(), ids, "names nothing; give every row an id")
    label = pl.col("label")
    key = label.str.to_lowercase().str.replace_all(r"\s", "")
    unlabelled = [*_UNLABELLED, *["0"] * (labels.name.lower() == "cluster")]
    rows = pl.DataFrame({"id": ids, "label": labels}).with_columns(
        pl.when(~key.is_in(unlabelled)).then(label.first().over(key))
    )
    clash = rows.select(label.drop_nulls().n_unique().over("id") > 1).to_series()
    table.refuse(clash, ids, "has more than one label; keep one")
    rows = rows.drop_nulls().unique("id", maintain_order=True)
    if rows.is_empty():
        raise table.error("there are no labels below the titles")
    return rows
