"""A slide's view after the checks, which compare slides and so come later than the view."""

from dataclasses import replace

import polars as pl

from spotwise.expression.check.amend import amended
from spotwise.formats.results.views import as_part, make_view
from spotwise.model import POSITION
from spotwise.report.results import SlideResults
from spotwise.report.view import KINDS, count_spots, pack_layout, pack_spots
from spotwise.report.web.packing import unpack

_OUTSIDE = "outside_the_layout"
"""The flag of a spot in a line that the grid assumed and that the print turned out not to have."""


def with_block_verdicts(results: SlideResults) -> SlideResults:
    """Give the view's spots the ids, flags and weights with which they were merged.

    Spots keep their order and their numbers on the slide's own grid, by which the corrections
    reject them. Those whose weight the checks took get the flag `left_out`.

    Parameters
    ----------
    results
        A slide, with its view as `view_slide` made it and its rows of blocks.tsv.
    """
    blocks, view = results.blocks, results.view
    changed = ~pl.col("used") | pl.col("lost_rows").is_not_null()
    if blocks.filter(changed | pl.col("grid").is_in(["assumed", "settled"])).is_empty():
        return results
    own = _own_spots(results)
    merged = amended(own.with_columns(own_flags="flags"), blocks).drop_nulls("spot")
    # `amended` marks a spot that it leaves out as if it had been rejected once more.
    rejections = [pl.col(name).str.count_matches("rejected") for name in ("flags", "own_flags")]
    left_out = pl.col("flags").str.replace("rejected$", "left_out")
    merged = merged.with_columns(
        flags=pl.when(rejections[0] > rejections[1]).then(left_out).otherwise("flags")
    )
    follow = {"id": "", "name": "", "kind": "empty", "flags": _OUTSIDE, "weight": 0.0}
    spots = (
        own.drop(*follow)
        .join(merged.select("spot", *follow), "spot", "left", maintain_order="left")
        .with_columns(pl.col(name).fill_null(value) for name, value in follow.items())
    )
    parts = {
        "layout": as_part(pack_layout(spots.rename({"id": "gene"}))),
        "spots": as_part(pack_spots(spots.drop("usable", strict=False))),
    }
    names = view.summary["parts"] | {role: part.name for role, part in parts.items()}
    summary = {**view.summary, **count_spots(spots), "parts": names}
    return replace(results, view=make_view(summary, [*view.parts.values(), *parts.values()]))


def _own_spots(results: SlideResults) -> pl.DataFrame:
    layout, spots, intensities = (
        unpack(results.part(role).read()) for role in ("layout", "spots", "intensities")
    )
    flag_names = pl.Series(spots.pop("flagNames"))
    columns = {name: layout[name].astype(int) for name in POSITION} | spots
    columns |= {
        "id": layout["gene"],
        "name": layout["name"],
        "kind": pl.Series(KINDS).gather(layout["kind"].astype(int)),
        "flags": flag_names.gather(spots["flags"].astype(int)),
    }
    if "called" in intensities:
        columns["called"] = intensities["called"]
    return pl.DataFrame(columns, nan_to_null=True).with_row_index("spot")
