"""Settings for exon and junction arrays."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from spotwise.settings.base import Settings
from spotwise.settings.patterns import Patterns

_Columns = Annotated[Patterns, Field(min_length=1)]


class SplicingSettings(Settings):
    case: _Columns
    """The columns of the samples in question, as titles in which `*` stands for any text. They
    are replicates in the test of splicing, and each is searched for fusions by itself."""
    control: _Columns
    """The columns of the replicates to compare them with."""
    scale: Literal["auto", "log2", "log10", "ln", "linear"] = "auto"
    """What the intensities are. `auto` decides by the values, and stops if it cannot tell."""
    fdr: Annotated[float, Field(gt=0, lt=1)] = 0.05
    """The false discovery rate at which events are called and fusion candidates are listed."""


class SplicingSection(SplicingSettings):
    file: Path | None = None
    """Intensities, with a row a probe. By default, those of the project's slides or matrix."""
    probes: Path | None = None
    """Each probe's gene and place. Not needed if `file` has those columns too."""
