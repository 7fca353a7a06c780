"""All that the report needs of one slide, made once for as long as the slide stays as it is."""

from typing import Any

import numpy as np
import polars as pl

from spotwise.formats.results.views import Part, View, as_part, make_view
from spotwise.model import POSITION, Scan
from spotwise.report.figures.composite import make_composite
from spotwise.report.figures.overlay import DYES
from spotwise.report.sections.slide_charts import (
    SLIDE_P,
    slide_charts,
    slide_densities,
    step_for,
    usable_spots,
)
from spotwise.report.web.packing import Numbers, pack

KINDS = ("gene", "control", "empty")
_NORMALISED = ("A", "M_raw", "M", "log2_signal", "p_value", "weight")


def view_slide(
    measured: pl.DataFrame,
    normalized: pl.DataFrame,
    scan: Scan | None = None,
    blocks: pl.DataFrame | None = None,
) -> View:
    """`blocks` holds `block status`. A slide that another program measured has no `scan`."""
    added = [name for name in _NORMALISED if name in normalized]
    spots = (
        measured.drop(added, strict=False)
        .join(normalized.select(*POSITION, *added), on=POSITION, how="left", maintain_order="left")
        .with_row_index("spot")
    )
    channels = [name for name in DYES if name in spots]
    flag_names, flags = _flags(spots["flags"])
    parts = {
        "layout": as_part(_layout(spots)),
        "spots": as_part(_spots(spots, flag_names, flags, placed=scan is not None)),
        "intensities": as_part(_intensities(spots, channels)),
        "charts": as_part(slide_charts(spots, channels)),
    }
    usable, counted = usable_spots(spots), spots.filter(pl.col("kind") != "empty")
    genes = usable.filter(kind="gene")
    p_values = genes["p_value"].drop_nulls() if "p_value" in spots else pl.Series(dtype=pl.Float64)
    counts = counted["flags"].str.split(",").explode().drop_nulls().value_counts().sort("flags")
    by_hand = {"pinned": ["pinned", "overruled"], "uncertain": ["uncertain"]}
    statuses = {
        key: []
        if blocks is None
        else blocks.filter(pl.col("status").is_in(kinds))["block"].to_list()
        for key, kinds in by_hand.items()
    }
    summary = {
        "ratios": "M" in spots,
        "channels": channels,
        "blocks": spots["block"].n_unique(),
        "printed": len(counted),
        "usable": len(usable),
        "tested": len(p_values),
        "called": (p_values < SLIDE_P).sum(),
        "flags": counts.filter(pl.col("flags") != "").rows(),
        "densities": slide_densities(spots),
        "parts": {role: part.name for role, part in parts.items()},
    }
    picture, pictures = _picture(scan, spots, genes) if scan else (None, [])
    return make_view(summary | statuses | {"picture": picture}, [*parts.values(), *pictures])


def gene_keys(spots: pl.DataFrame) -> pl.Series:
    """What each spot's gene is called in the results. Controls that share an id go by name."""
    identifier, name = pl.col("id"), pl.col("name")
    shared = (pl.col("kind") == "control") & (name.n_unique().over("id", "kind") > 1)
    by_name = (identifier == "") | (shared & (name != ""))
    key = pl.when(pl.col("kind") == "empty").then(pl.lit("")).when(by_name).then(name)
    return spots.select(gene=key.otherwise(identifier)).to_series()


def _layout(spots: pl.DataFrame) -> bytes:
    spots = spots.with_columns(gene_keys(spots))
    names = spots.select(
        pl.when(pl.col("name") != pl.col("gene")).then("name").otherwise(pl.lit(""))
    )
    return pack(
        **{name: Numbers(spots[name], smooth=True) for name in POSITION},
        kind=Numbers(spots["kind"].cast(pl.Enum(KINDS)).to_physical()),
        gene=spots["gene"].to_list(),
        name=names.to_series().to_list(),
    )


def _flags(flags: pl.Series) -> tuple[list[str], pl.Series]:
    """The distinct cells, and each spot's index among them."""
    distinct = flags.value_counts().sort("count", "flags", descending=True)["flags"].to_list()
    return distinct, flags.cast(pl.Enum(distinct)).to_physical()


def _spots(spots: pl.DataFrame, flag_names: list[str], flags: pl.Series, *, placed: bool) -> bytes:
    items = {
        "flagNames": flag_names,
        "flags": Numbers(flags),
        "weight": Numbers(spots["weight"], 0.01),
        "value": Numbers(spots["M" if "M" in spots else "log2_signal"], 0.01),
    }
    if placed:
        items |= {axis: Numbers(spots[axis], 0.25, smooth=True) for axis in "xy"}
        items["diameter"] = Numbers(spots["diameter"], 0.25)
    return pack(**items)


def _intensities(spots: pl.DataFrame, channels: list[str]) -> bytes:
    items = {name: Numbers(spots[name], step_for(spots[name].to_numpy())) for name in channels}
    items |= {name: Numbers(spots[name], 0.01) for name in ("A", "M_raw") if name in spots}
    if "p_value" in spots:
        items["called"] = Numbers((spots["p_value"] < SLIDE_P).fill_null(False))
    return pack(**items)


def _picture(
    scan: Scan, spots: pl.DataFrame, genes: pl.DataFrame
) -> tuple[dict[str, Any], list[Part]]:
    spots = spots.drop_nulls(["x", "y"])
    diameter = max(float(np.nanmedian(spots["diameter"].to_numpy())), 1.0)
    bias = genes.select(pl.median("M_raw")).item() if "M_raw" in genes else None
    composite = make_composite(scan, spots, diameter, bias or 0.0)
    overview = as_part(composite.overview, "jpg")
    tiles = [[as_part(tile, "jpg") for tile in row] for row in composite.tiles]
    picture = {
        "size": scan.shape[::-1],
        "box": composite.box,
        "step": composite.step,
        "side": composite.side,
        "diameter": round(diameter, 2),
        "inverted": composite.inverted,
        "overview": overview.name,
        "tiles": [[tile.name for tile in row] for row in tiles],
    }
    return picture, [overview, *(tile for row in tiles for tile in row)]
