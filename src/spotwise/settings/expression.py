"""Settings of the stages between spot tables and the expression matrix."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from spotwise.settings.base import Settings


class BetweenSettings(Settings):
    between: Literal["auto", "scale", "quantile", "a_quantile", "none"] = "auto"
    """How slides, or the columns of a matrix, are matched to each other. `auto` leaves ratios
    alone, since scaling flattens a time course, and brings intensities to one level."""


class NormalizeSettings(Settings):
    background: Literal["auto", "subtract", "normexp", "none"] = "auto"
    """How the background is removed. `auto` keeps spotwise's own correction. In other programs'
    tables it subtracts, with a soft floor that keeps faint and negative spots. A background that
    overstates what lies under the spots is lowered first."""
    offset: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0
    """Added to every intensity after that, to calm faint spots. 50 is usual with `normexp`."""
    within: Literal["auto", "print_tip_loess", "loess", "spatial", "control", "median", "none"] = (
        "auto"
    )
    """How a slide's dye bias is removed. `auto` fits a loess curve to each block that has enough
    usable spots, one curve of the whole slide to the others, and a surface to an uneven slide."""
    controls: str = "*"
    """For `within: control`, the id or name of the control spots that do not change, in which `*`
    stands for any text. By default, all controls."""
    span: Annotated[float, Field(gt=0, le=1)] = 0.3
    """The share of the spots that shapes each point of the curve. Larger is smoother."""

    @model_validator(mode="after")
    def _all_used(self) -> Self:
        if self.within != "control":
            why = "`controls` is used only by `within: control`; set that, or remove it"
            self._drop_unused("controls", why)
        if self.within in ("median", "none"):
            self._drop_unused("span", f"`within: {self.within}` fits no curve; remove `span`")
        return self
