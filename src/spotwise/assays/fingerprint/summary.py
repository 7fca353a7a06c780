"""The sentences that sum up the clones and genes, for both the log and the report."""

import polars as pl

_ABUNDANT = 20


def summarise(clones: pl.DataFrame, genes: pl.DataFrame) -> str:
    text = (
        f"{genes['size'].sum():,} of {len(clones):,} clones form "
        f"{(genes['size'] > 1).sum():,} clusters and {(genes['size'] == 1).sum():,} singletons"
    )
    if "gene" in genes:
        text += f", of which {genes['gene'].count():,} match a known sequence"
    return f"{text}."


def doubts(clones: pl.DataFrame, genes: pl.DataFrame) -> list[str]:
    found = []
    if (empty := (clones["cluster"] == 0).sum()) > len(clones) / 5:
        found.append(f"{empty:,} clones bind too few oligos to place; check the hybridisations.")
    if genes.filter(pl.col("size") > 2)["size"].sum() < len(clones) / 20:
        found.append(
            "Hardly any clones share a fingerprint: either few genes have several clones, or the "
            "signals are too noisy to show it."
        )
    largest = genes.head(_ABUNDANT)
    if "gene" in genes and not largest["gene"].count():
        found.append(
            f"None of the {len(largest)} largest clusters matches a known sequence; check the "
            "oligos' sequences and the organism."
        )
    return found
