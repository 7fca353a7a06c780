"""Apply the verdicts on a slide's blocks to its spot table."""

import polars as pl

from spotwise.model import POSITION, Flag, settled_weight

_PRINTED = (*POSITION, "id", "name", "kind")


def amended(spots: pl.DataFrame, blocks: pl.DataFrame) -> pl.DataFrame:
    """Take the weight from bad blocks, and give settled ones their true ids and their weight.

    Parameters
    ----------
    spots
        A spot table, measured or normalised.
    blocks
        That slide's rows of `Verdicts.blocks`.
    """
    if blocks.is_empty():
        return spots
    settled = blocks.filter("used", pl.col("grid").is_in(["assumed", "settled"]))
    if len(settled) and "flags" in spots:
        spots = _renumbered(spots, settled.cast({"block": spots["block"].dtype}))
    lost = pl.col("block").is_in(blocks.filter(used=False)["block"].to_list())
    if rows := blocks["lost_rows"].drop_nulls().first():
        lost |= pl.col("row").is_in(list(map(int, str(rows).split())))
    elif blocks["used"].all():
        return spots
    # Empty positions have no weight anyway, and some assays use them as negative controls.
    if "flags" in spots:
        flags = pl.concat_str("flags", pl.lit("rejected"), separator=",").str.strip_prefix(",")
        spots = spots.with_columns(flags=pl.when(lost).then(flags).otherwise("flags"))
    return spots.with_columns(
        weight=pl.when(lost).then(0.0).otherwise("weight" if "weight" in spots else 1.0)
    )


def _renumbered(spots: pl.DataFrame, settled: pl.DataFrame) -> pl.DataFrame:
    """The measurements move and the layout stays. The line that the grid left out is missing."""
    printed = [name for name in _PRINTED if name in spots]
    moved = (
        spots.drop(printed[len(POSITION) :])
        .join(settled.select("block", "row_shift", "column_shift"), "block", "left")
        .with_columns(
            (pl.col(line) + pl.col(f"{line}_shift").fill_null(0)).cast(spots[line].dtype)
            for line in ("row", "column")
        )
    )
    joined = spots.select(printed).join(moved, POSITION, "left", maintain_order="left")
    here = pl.col("block").is_in(settled["block"].to_list())
    kept = pl.col("flags").str.replace_all(r"\b(empty|grid_assumed)\b,?", "").str.strip_suffix(",")
    flags = pl.when(pl.col("kind") == "empty").then(pl.lit("empty")).otherwise(kept)
    flags = flags.fill_null(str(Flag.NOT_FOUND.name).lower())
    joined = joined.with_columns(flags=pl.when(here).then(flags).otherwise("flags"))
    weight = settled_weight(joined) * joined["weight"].is_not_null()
    return joined.with_columns(weight=pl.when(here).then(weight).otherwise("weight")).select(
        spots.columns
    )
