"""Net signals and ratios from another program's foregrounds and backgrounds."""

import polars as pl

from spotwise.model import POSITION


def net_signals(spots: pl.DataFrame) -> pl.DataFrame:
    """Replace each `C_foreground` with `C`, less its background, and add `log2_ratio`.

    The ratio is red over green, whatever the program wrote, and missing unless both are positive.

    Parameters
    ----------
    spots
        An imported spot table.
    """
    names = {c: c.removesuffix("_foreground") for c in spots.columns if c.endswith("_foreground")}
    if not names or not {*POSITION, "flags", "weight"} <= {*spots.columns}:
        return spots
    spots = spots.rename(names).with_columns(
        pl.col(channel) - pl.col(f"{channel}_background") for channel in names.values()
    )
    if {"red", "green"} <= {*names.values()}:
        red, green = pl.col("red"), pl.col("green")
        spots = spots.with_columns(
            log2_ratio=pl.when((red > 0) & (green > 0)).then((red / green).log(2))
        )
    return spots.select(pl.exclude("flags", "weight"), "flags", "weight")
