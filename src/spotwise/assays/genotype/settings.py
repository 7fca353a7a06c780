"""Settings for calling genotypes."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from spotwise.settings.base import Settings


class GenotypeSettings(Settings):
    min_confidence: Annotated[float, Field(ge=0.5, lt=1)] = 0.95
    """A genotype less probable than this is a no-call. Raise it for fewer, safer calls."""
    scale: Literal["auto", "linear", "log2"] = "auto"
    """What the intensities are. `auto` decides by the values."""
    haploid: bool = False
    """Whether the organism has one copy of every site, so that no call is heterozygous."""
    allele_a: Literal["red", "green"] = "red"
    """On two-channel slides, the channel that shows allele A."""


class GenotypeSection(GenotypeSettings):
    a: Path | None = None
    """Intensities of allele A, sites by samples. Without it, each slide is one sample."""
    b: Path | None = None
    """The same for allele B."""
    sites: Path | None = None
    """A table of `site`, `chromosome` and, for a VCF, `position`, `allele_a` and `allele_b`."""
    sexes: Path | None = None
    """A table of `sample` and `sex`, which sets the copies of X and Y."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if bool(self.a) != bool(self.b):
            raise ValueError("needs both `a` and `b`, or neither if it starts from slides")
        if self.sexes and not self.sites:
            raise ValueError("`sexes` needs `sites`, to say which lie on X and Y")
        return self
