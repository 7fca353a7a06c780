"""Settings of the HTML report."""

from typing import Annotated, Literal

from pydantic import Field

from spotwise.settings.base import Settings


class ReportSettings(Settings):
    fdr: Annotated[float, Field(gt=0, lt=1)] = 0.05
    """A gene is shown as changed, and a GO term as enriched, if its q-value is at most this."""
    top_genes: Annotated[int, Field(ge=1)] = 15
    """How many genes of a contrast to list at a time."""
    top_terms: Annotated[int, Field(ge=1)] = 5
    """How many groups of enriched terms to show for each cluster or list."""
    colours: Literal["blue_red", "green_red"] = "blue_red"
    """Of the heat maps, from down to up. `green_red` is the classic scale, which readers with
    red-green colour blindness cannot read."""
