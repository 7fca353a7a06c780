"""What on a slide a person should look at before trusting the results."""

import polars as pl

# The flags, the share of printed spots from which they are reported, and what to say.
# Sound real slides have up to 15% dirty spots, most of which lose only a few pixels.
_LIMITS = (
    ("dirty|irregular", 0.2, "are dirty or irregular. Look for scratches, dust or smears."),
    ("saturated", 0.05, "are saturated, which flattens ratios. Scan again at a lower gain."),
    ("not_found", 0.5, "were not found. Check the grid and the hybridisation."),
    ("off_image", 0.01, "lie off the scan. Check the grid and the scanned area."),
    ("grid_assumed", 0, "are in blocks with a blank row, taken to be the last. Pin one block."),
)
_MAX_UNUSABLE = 0.25
_FAILS_ABOVE = 0.5
_MAX_NAMED = 12

OUTLIER = (
    "It is an outlier among its replicates. Check its labels and its plots, and consider "
    "excluding it in the sample sheet."
)


def printed(spots: pl.DataFrame) -> pl.DataFrame:
    return spots.filter(pl.col("kind") != "empty")


def slide_problems(
    spots: pl.DataFrame, blocks: pl.DataFrame | None, *, outlier: bool = False
) -> list[str]:
    """A sentence or two for each problem, the gravest first."""
    problems = []
    uncertain = pl.Series() if blocks is None else blocks.filter(status="uncertain")["block"]
    if len(uncertain):
        named = ", ".join(map(str, uncertain.head(_MAX_NAMED)))
        more = f" and {len(uncertain) - _MAX_NAMED} more" if len(uncertain) > _MAX_NAMED else ""
        problems.append(
            f"The grid is uncertain in block{'s' * (len(uncertain) > 1)} {named}{more}. "
            "Check it on the scan, and pin each such block."
        )
    if outlier:
        problems.append(OUTLIER)
    spots = printed(spots)
    for flags, limit, advice in _LIMITS:
        count = spots["flags"].str.contains(flags).sum()
        if count > limit * len(spots):
            problems.append(f"{count / len(spots):.0%} of spots {advice}")
    unusable = (spots["weight"] == 0).sum()
    if unusable > _MAX_UNUSABLE * len(spots):
        problems.append(f"{unusable / len(spots):.0%} of spots have weight 0 and are not used.")
    return problems


def slide_fails(spots: pl.DataFrame) -> bool:
    """Whether most of the slide is lost."""
    spots = printed(spots)
    return bool((spots["weight"] == 0).sum() > _FAILS_ABOVE * len(spots))
