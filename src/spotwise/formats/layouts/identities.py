"""Ids that name no single gene."""

import polars as pl

from spotwise.model import POSITION

# NaN is spelt out, since `nan` and `Nan` are genes of the fly and the mouse.
_NO_GENE = (
    r"(?i:<?n/?a>?|n\.a\.?|null|none|unknown|unassigned|unannotated|undefined|missing"
    r"|no[ _]?(id|name|gene|match|symbol)|not[ _](available|assigned|applicable|found)"
    r"|#(n/a|ref!|name\?|value!|num!|null!|div/0!))|NaN|0|[-\u2013\u2014?._/\s]*"
)
# A month needs a mark between it and its number: DEC1, OCT4 and SEP15 are genes.
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|sept|oct|nov|dec)"
_DATE = (
    rf"(?i:\d\d?[-/ ]{_MONTH}([-/ ](\d\d){{1,2}})?|{_MONTH}-\d\d)"
    r"|((19|20)\d\d[-/](0[1-9]|1[0-2])[-/][0-3]\d|[0-3]?\d[/.][0-3]?\d[/.](19|20)\d\d)"
    r"([ T]0?0:00(:00)?)?"
)


def placeholder_ids(ids: pl.Series) -> pl.Series:
    """Mark the ids that name no single gene, so that rows which share one are not merged.

    These are empty cells, words for a missing value such as `NA` and `---`, and the dates that a
    spreadsheet makes of gene symbols: both MARCH1 and MARC1 become `1-Mar`.

    Parameters
    ----------
    ids
        The ids as text.
    """
    return ids.str.strip_chars().str.contains(f"^(?:{_NO_GENE}|{_DATE})$").fill_null(True)


def kept_apart(spots: pl.DataFrame) -> pl.DataFrame:
    """Give each gene's spot that shares a placeholder id an id of its own.

    That is its name, if no other spot goes by it, or else its position, such as 3-1-12. Where the
    ids say nothing at all, the names take their place, and spots of one name are replicates.

    Parameters
    ----------
    spots
        `block row column id name kind`, with no nulls, and any other columns.
    """
    identifier, name, gene = pl.col("id"), pl.col("name"), pl.col("kind") == "gene"
    ids = spots.filter(gene & (identifier != ""))["id"]
    blank = ids.filter(placeholder_ids(ids))
    shared = blank.filter(blank.is_duplicated())
    if shared.is_empty():
        return spots
    telling = ~placeholder_ids(spots["name"])
    if len(blank) < len(ids):
        telling &= spots["name"].is_unique() & ~spots["name"].is_in(ids.implode())
    unnamed = gene & identifier.is_in(shared.unique().implode())
    own = pl.when(telling).then(name).otherwise(pl.concat_str(POSITION, separator="-"))
    return spots.with_columns(
        id=pl.when(unnamed).then(own).otherwise(identifier),
        name=pl.when(unnamed & (name == "")).then(identifier).otherwise(name),
    )
