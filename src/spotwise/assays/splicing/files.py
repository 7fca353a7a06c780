"""The intensities of exon and junction probes, and where each probe lies."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from spotwise.errors import InputError
from spotwise.formats.matrices.matrix import read_matrix
from spotwise.formats.results.summaries import read_expression
from spotwise.formats.text.table import Table, read_table
from spotwise.settings.patterns import matching

log = logging.getLogger(__name__)

_PROBE = ("probe", "probeset", "probeset_name", "probe_name", "probe_id", "probeset_id")
_PROBE_ID = (*_PROBE, "id_ref", "id")
_GENE = ("gene", "gene_symbol", "symbol", "gene_id", "transcript_cluster_id")
_EXON = ("exon", "exon_id")
_START = ("start", "seq_region_start")
_STRAND = ("strand", "seq_region_strand")
_STRANDS = {"+": 1, "+1": 1, "1": 1, "-": -1, "-1": -1, "\u2212": -1, "\u2013": -1}
_NUMBERED = r"(?i)^(?:e|ex|exon)?[ _]?(\d{1,3})(?:\.0+)?$"
_NONE = r"(?i)^(-+|\.|na|#?n/a|none|null)$"


def read_exons(
    path: Path, probes: Path | None, groups: Mapping[str, Sequence[str]], *, exact: bool = False
) -> tuple[pl.DataFrame, dict[str, pl.DataFrame]]:
    """`probe gene exon position partner`, and row for row the columns that each group names.

    `position` grows from 5' to 3'. A probe that is listed several times gets its mean. `exact` is
    for a matrix that spotwise wrote.
    """
    table = read_table(probes or path, required=[_PROBE_ID, _GENE])
    table = table.without_totals(table.text(_PROBE_ID).name)
    places = _places(table)
    if probes:
        matrix = read_expression(path) if exact else read_matrix(path)
        ids, titles = matrix["gene"], matrix.columns[1:]
    else:
        ids, titles = table.text(_PROBE_ID), table.frame.columns
    chosen = _choose(titles, groups, path)
    read = matrix.get_column if probes else table.numbers
    values = pl.DataFrame([read(title) for titles in chosen.values() for title in titles])
    numbered = values.rename({title: str(n) for n, title in enumerate(values.columns)})
    means = numbered.group_by(ids.alias("probe")).mean()
    both = places.join(means, "probe", maintain_order="left")
    if both.is_empty():
        raise InputError(path, f"none of its probes has a gene in {table.path}; check the ids")
    if lost := len(means) - len(both):
        level = logging.WARNING if lost > len(both) else logging.INFO
        log.log(level, "%s: %d probes have no gene or several, and are left out", path, lost)
    values = both.select(pl.col(str(n)).alias(title) for n, title in enumerate(values.columns))
    return both[places.columns], {group: values[titles] for group, titles in chosen.items()}


def _places(table: Table) -> pl.DataFrame:
    ids = table.text(_PROBE_ID)
    table.refuse(ids.is_null(), ids, "names no probe; give every row an id")
    words = {"gene": _GENE, "exon": _EXON, "partner": ("partner",)}
    rows = pl.DataFrame({key: table.text(name, optional=True) for key, name in words.items()})
    return (
        rows.select(pl.when(~pl.all().str.contains(_NONE)).then(pl.all()).name.keep())
        .with_columns(probe=ids, position=_positions(table))
        .drop_nulls("gene")
        .filter(pl.col("gene").n_unique().over("probe") == 1)
        .group_by("probe", maintain_order=True)
        .agg(pl.first("gene", "exon"), pl.mean("position"), pl.first("partner"))
    )


def _positions(table: Table) -> pl.Series:
    """A position is along the transcript, unless a strand says that it is along the genome.

    Without one, an exon's number stands in.
    """
    if not (table.find(_STRAND) and table.find((*_START, "position"))):
        if table.find("position"):
            return table.numbers("position")
        numbers = table.text(_EXON, optional=True).str.extract(_NUMBERED).cast(pl.Float64)
        if table.find(_START) and not numbers.count():
            raise table.error("`start` does not say which end is 5'; add a column `strand`")
        return numbers
    places, cells = table.numbers((*_START, "position")), table.text(_STRAND)
    strands = cells.replace_strict(_STRANDS, default=None, return_dtype=pl.Int8)
    table.refuse(places.is_not_null() & strands.is_null(), cells, "is neither + nor -")
    return places * strands


def _choose(
    titles: Sequence[str], groups: Mapping[str, Sequence[str]], path: Path
) -> dict[str, list[str]]:
    homes: dict[str, str] = {}
    for group, patterns in groups.items():
        for pattern in patterns:
            found = matching(titles, [pattern])
            if not found:
                known = ", ".join(f"`{title}`" for title in titles[:40])
                raise InputError(path, f"`{group}` names no column `{pattern}`; there are {known}")
            for title in [pattern] if pattern in found else found:
                if homes.setdefault(title, group) != group:
                    problem = f"`{title}` is in both `{homes[title]}` and `{group}`; choose one"
                    raise InputError(path, problem)
    return {group: [title for title in titles if homes.get(title) == group] for group in groups}
