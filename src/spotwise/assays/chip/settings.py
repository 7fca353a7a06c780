"""Settings of the ChIP-chip assay."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from spotwise.assays.genome.settings import GenomeSection, GenomeSettings


class ChipSettings(GenomeSettings):
    window: Annotated[int, Field(ge=1, le=100_000_000)] | None = None
    """The bases over which ratios are averaged: about the length of the DNA fragments, or more for
    broad histone marks. By default enough for five probes, from 500 to 5,000."""
    min_probes: Annotated[int, Field(ge=1, le=25)] = 3
    """The fewest probes in a window that is tested. A shorter run of high ratios is taken for
    outliers. Set 1 for an array with one probe a promoter."""
    fdr: Annotated[float, Field(gt=0, lt=1)] = 0.05
    """The share of the reported regions that may be false."""


class ChipSection(ChipSettings, GenomeSection):
    genes: Path | None = None
    """A GFF, GTF or BED file, or a table with `gene`, `chromosome`, `start`, `end` and `strand`, on
    the probes' genome assembly. Each region then gets the gene whose start is nearest."""
