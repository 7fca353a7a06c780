"""SAGE, from libraries of tags to the tables of results."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from spotwise.assays.sage.differential import compare_groups, effective_sizes, log_expression
from spotwise.assays.sage.mapping import gene_counts, map_tags
from spotwise.assays.sage.settings import SageSettings
from spotwise.assays.sage.tags import Library, tag_counts
from spotwise.errors import SpotwiseError

log = logging.getLogger(__name__)

_TITLES = ("tag", "gene", "genes", "status")


@dataclass(frozen=True)
class Sage:
    libraries: pl.DataFrame
    tags: pl.DataFrame
    """`tag status genes`, then a column of counts for each library."""
    transcripts: pl.DataFrame
    """Empty if none were given."""
    counts: pl.DataFrame
    """`gene` and the counts. A tag that is not one gene's stands as a gene of its own."""
    differential: pl.DataFrame
    expression: pl.DataFrame
    """For clustering: the genes with enough tags, or such tags if there are no transcripts."""


def analyse_sage(
    libraries: Mapping[str, Library],
    settings: SageSettings,
    *,
    transcripts: pl.DataFrame | None = None,
    groups: Sequence[str] | None = None,
    reference: str | None = None,
) -> Sage:
    """`groups` has the group of each library. Without it, each is a group of its own."""
    groups = groups or list(libraries)
    _check(list(libraries), groups)
    tags, totals = tag_counts(libraries, settings)
    _refuse_copies(tags.drop("tag"))
    if transcripts is None:
        mapped = tags.select("tag", status=pl.lit(None, pl.String), genes=pl.lit(None, pl.String))
        columns = ("transcript", "gene", "tag", "status", "gene_tags", "internal_tags")
        by_transcript = pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
    else:
        mapped, by_transcript = map_tags(tags["tag"], transcripts, settings.site)
    counts = gene_counts(tags, mapped)
    values = counts.drop("gene").to_numpy()
    sizes = effective_sizes(values)
    ample = counts.filter(values.sum(axis=1) >= settings.min_count)
    differential = compare_groups(ample, sizes, groups, reference)
    if transcripts is not None:
        ample = ample.filter(pl.col("gene").is_in(transcripts["gene"].implode()))
    result = Sage(
        totals.with_columns(effective_size=sizes, group=pl.Series(groups)),
        mapped.hstack(tags.drop("tag")),
        by_transcript,
        counts,
        differential,
        log_expression(ample, sizes),
    )
    log.info("%s", summarise(result.libraries, result.tags, differential))
    return result


def summarise(libraries: pl.DataFrame, tags: pl.DataFrame, differential: pl.DataFrame) -> str:
    count = len(libraries)
    text = (
        f"{libraries['tags'].sum():,} tags of {len(tags):,} kinds in {count} "
        f"{'library' if count == 1 else 'libraries'}"
    )
    if tags["status"].count():
        text += f", from {tags.filter(status='unique')['genes'].n_unique():,} known genes"
    if len(differential):
        changed = differential.filter(pl.col("q_value") < 0.05)["gene"].n_unique()
        text += (
            f"; {changed:,} of {differential['gene'].n_unique():,} genes or tags tested differ "
            f"from {differential['reference'][0]} at 5% FDR"
        )
    return f"{text}."


def _check(names: Sequence[str], groups: Sequence[str]) -> None:
    if len(groups) != len(names):
        raise SpotwiseError(
            f"there are {len(names)} libraries but {len(groups)} of --groups; "
            f"give it once for each, in this order: {', '.join(names)}"
        )
    for name in set(names) & set(_TITLES):
        raise SpotwiseError(f"`{name}` titles a column of the results; rename that library")


def _refuse_copies(counts: pl.DataFrame) -> None:
    """A copy would pass for a replicate with no noise."""
    seen: dict[bytes, str] = {}
    for column in counts:
        first = seen.setdefault(column.to_numpy().tobytes(), column.name)
        if first != column.name:
            raise SpotwiseError(f"`{first}` and `{column.name}` have the same counts; remove one")
