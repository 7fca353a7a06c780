"""A spot table as one signal for each dye, for both hits and dilution series."""

import polars as pl

from spotwise.errors import SpotwiseError
from spotwise.model import POSITION

_CHANNELS = ("signal", "red", "green", "blue", "yellow", "infrared")


def by_channel(spots: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """`block row column id name kind signal saturated` for each dye, since each has an antibody
    of its own. `signal` is null in a spot that cannot be used."""
    if not (channels := [name for name in _CHANNELS if name in spots]):
        raise SpotwiseError("there is no `signal`, `red` or `green`; give measured spots")
    defaults = {"name": "", "kind": "gene", "flags": "", "weight": 1.0}
    spots = spots.with_columns(pl.lit(v).alias(k) for k, v in defaults.items() if k not in spots)
    flags = pl.col("flags")
    # Empty spots have no weight, but they are measured, and are often the negative controls.
    blank = (pl.col("kind") == "empty") & ~flags.str.contains("rejected|off_image|grid_")
    return {
        channel: spots.sort(POSITION).select(
            *(*POSITION, "id", "name", "kind"),
            signal=pl.when((pl.col("weight") > 0) | blank).then(pl.col(channel).cast(pl.Float64)),
            saturated=flags.str.contains("saturated") & (len(channels) == 1),
        )
        for channel in channels
    }
