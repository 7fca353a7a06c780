"""Quality checks of a single slide: its ids, grid, flags and weights."""

from collections.abc import Iterator

import polars as pl

from spotwise.expression.check.finding import Finding, named

# The flags, the share of printed spots from which they are reported, and what to say.
# Sound real slides have up to 15% dirty spots, most of which lose only a few pixels.
_LIMITS = (
    ("dirty|irregular", 0.2, "are dirty or irregular. Look for scratches, dust or smears."),
    ("saturated", 0.05, "are saturated, which flattens ratios. Scan again at a lower gain."),
    ("not_found", 0.5, "were not found. Check the grid and the hybridisation."),
    ("off_image", 0.01, "lie off the scan. Check the grid and the scanned area."),
)
_UNUSABLE_WARNS, _UNUSABLE_FAILS = 0.25, 0.5


def own_faults(name: str, spots: pl.DataFrame, blocks: pl.DataFrame) -> Iterator[Finding]:
    """The faults that a slide's own table shows.

    Parameters
    ----------
    name
        The slide's name.
    spots
        Its spot table.
    blocks
        The `blocks` of its survey.
    """
    if "table_id" in spots:
        spot = spots.filter(pl.col("table_id") != pl.col("id")).row(0, named=True)
        yield Finding(
            name,
            "The layout disagrees with most of its table's ids: block {block}, row {row}, column "
            "{column} is `{id}` in the layout and `{table_id}` in the table. Give the layout of "
            "its print, or none.".format(**spot),
            fails=True,
        )
    if uncertain := blocks.filter(status="uncertain")["block"].to_list():
        yield Finding(
            name,
            f"The grid is uncertain in {named('block', uncertain)}, so those spots have weight 0. "
            "Check it on the scan, and pin each such block.",
        )
    printed = spots.filter(pl.col("kind") != "empty")
    flagged = (pl.col("flags").str.contains(flags).alias(flags) for flags, *_ in _LIMITS)
    shares = printed.select(column.mean().fill_null(0) for column in flagged)
    for share, (_, limit, advice) in zip(shares.row(0), _LIMITS, strict=True):
        if share > limit:
            yield Finding(name, f"{share:.0%} of spots {advice}")
    rejected = pl.col("flags").str.contains("rejected")
    # Whether blank lines cost a block its weight is decided with the other slides.
    waiting = pl.col("flags").str.contains("grid_assumed") & ~rejected
    unusable = _share(printed, (pl.col("weight") == 0) & ~waiting)
    if not blocks["usable"].sum() or unusable > _UNUSABLE_WARNS:
        cause = "Check its grid and its layout."
        if _share(printed, rejected) > unusable / 2:
            cause = "Most of them were rejected, by the corrections or in the slide's own table."
        lost = f"{unusable:.0%} of spots have weight 0"
        if unusable <= _UNUSABLE_WARNS:
            lost = "No gene has a usable spot"
        fails = unusable > _UNUSABLE_FAILS or not blocks["usable"].sum()
        yield Finding(name, f"{lost}. {cause}", fails)


def _share(spots: pl.DataFrame, holds: pl.Expr) -> float:
    return float(spots.select(holds.mean()).item() or 0)
