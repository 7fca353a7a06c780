"""Settings of the copy number assay."""

from typing import Annotated, Literal

from pydantic import Field

from spotwise.assays.genome.settings import GenomeSection, GenomeSettings


class CopyNumberSettings(GenomeSettings):
    min_probes: Annotated[int, Field(ge=1, le=25)] = 3
    """The fewest probes in a segment. A shorter run of odd ratios is taken for outliers."""
    min_change: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 0.2
    """The log2 ratio from which a segment is a gain or a loss. One copy gained in every cell gives
    about 0.5; lower it for mosaics, or if under half of the cells are the tumour's."""
    ploidy: Annotated[int, Field(ge=1, le=16)] = 2
    """The copies at the sample's commonest level, which is set to a log2 ratio of 0."""
    purity: Annotated[float, Field(gt=0, le=1)] = 1
    """The share of the cells that carry the changes. It scales copy numbers, and no call."""
    reference_sex: Literal["female", "male"] | None = None
    """Of the reference DNA. Without it, changes on X and Y are called but get no copy number."""


class CopyNumberSection(CopyNumberSettings, GenomeSection):
    pass
