"""Tags to genes, by the anchoring site nearest to each transcript's 3' end."""

import logging

import polars as pl

log = logging.getLogger(__name__)

_ABUNDANT = 100
_LEAST_MAPPED = 0.25
"""Of the abundant tags, which are seldom errors of sequencing."""


def map_tags(
    tags: pl.Series, transcripts: pl.DataFrame, site: str
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Map `tags`, the commonest first, to a frame of `transcript gene sequence`.

    The first table is `tag status genes`, in the order of `tags`. A tag is `unique` to a gene,
    `ambiguous`, `internal` (found only at other sites than the last), or `unknown`. The second is
    `transcript gene tag status gene_tags internal_tags`; its status may be `no_site`.
    """
    length = len(tags[0])
    sites = _site_tags(transcripts["sequence"], site, length)
    names = transcripts.select("transcript", "gene").with_row_index("row")
    sites = sites.join(names, "row", maintain_order="left")
    last = sites.filter("last")
    internal = sites.filter(~pl.col("last"), pl.col("tag").is_in(tags.implode())).join(
        last, "tag", how="anti", maintain_order="left"
    )
    several = pl.when(pl.col("gene").n_unique() > 1)
    status = several.then(pl.lit("ambiguous")).otherwise(pl.lit("unique"))
    owners = pl.concat(
        frame.group_by("tag").agg(status=label, genes=_listed("gene"))
        for frame, label in ((last, status), (internal, pl.lit("internal")))
    )
    by_tag = (
        tags.to_frame("tag")
        .join(owners, "tag", how="left", maintain_order="left")
        .with_columns(pl.col("status").fill_null("unknown"))
    )
    _warn_if_foreign(by_tag)
    others = internal.group_by("row").agg(internal_tags=_listed("tag"))
    by_transcript = (
        names.join(last.select("row", "tag"), "row", how="left")
        .join(owners.drop("genes"), "tag", how="left")
        .with_columns(
            pl.col("status").fill_null("no_site"),
            gene_tags=pl.col("tag").drop_nulls().n_unique().over("gene"),
        )
        .join(others, "row", how="left")
    )
    return by_tag, by_transcript.sort("row").drop("row")


def gene_counts(counts: pl.DataFrame, mapped: pl.DataFrame) -> pl.DataFrame:
    """Add up each gene's `unique` tags. Any other tag keeps a row under its own sequence."""
    unique = pl.col("status") == "unique"
    gene = mapped.select(gene=pl.when(unique).then("genes").otherwise("tag")).to_series()
    return counts.drop("tag").group_by(gene, maintain_order=True).sum()


def _listed(column: str) -> pl.Expr:
    return pl.col(column).unique().sort().str.join(",")


def _site_tags(sequences: pl.Series, site: str, length: int) -> pl.DataFrame:
    """`row tag last` for every site. A tag that runs off the end goes on into the poly(A) tail."""
    rows, tags, lasts = [], [], []
    for row, sequence in enumerate(sequences):
        tailed, place, last = sequence + "A" * length, sequence.rfind(site), True
        while place >= 0:
            rows.append(row)
            tags.append(tailed[place + len(site) : place + len(site) + length])
            lasts.append(last)
            place, last = sequence.rfind(site, 0, place), False
    schema = {"row": pl.UInt32, "tag": pl.String, "last": pl.Boolean}
    return pl.DataFrame({"row": rows, "tag": tags, "last": lasts}, pl.Schema(schema))


def _warn_if_foreign(by_tag: pl.DataFrame) -> None:
    found = by_tag["status"].head(_ABUNDANT).is_in(["unique", "ambiguous"])
    if found.sum() < _LEAST_MAPPED * len(found):
        log.warning(
            "Only %d of the %d commonest tags follow a transcript's last site, so the genes may be "
            "chance matches; give this organism's mRNAs, sense strand, with their 3' UTRs",
            *(found.sum(), len(found)),
        )
