"""Settings of SAGE."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from spotwise.settings.base import Settings
from spotwise.settings.patterns import ONE_OR_MORE, Patterns

# The first 17 bases after the site in the two linkers of SAGE, then in those of LongSAGE.
_LINKERS = ("TCCCTATTAAGCCTAGT", "TCCCCGTACATCGTTAG", "TCGGATATTAAGCCTAG", "TCGGACGTACATCGTTA")


def _bases(text: str) -> str:
    if len(text) < 4 or set(text.upper()) - set("ACGT"):
        raise ValueError("give four bases or more, as A, C, G and T")
    return text.upper()


def _palindrome(site: str) -> str:
    if site != site[::-1].translate(str.maketrans("ACGT", "TGCA")):
        raise ValueError("an anchoring site reads the same on both strands, as CATG does")
    return site


Bases = Annotated[str, AfterValidator(_bases)]


class SageSettings(Settings):
    site: Annotated[Bases, AfterValidator(_palindrome)] = "CATG"
    """The anchoring enzyme's site: CATG for NlaIII, GATC for Sau3A."""
    tag_length: Annotated[int, Field(ge=9, le=30)] | None = None
    """Bases after the site. By default 10 or 17, as the ditags' lengths show, and the shortest if
    libraries differ. Set 22 for SuperSAGE."""
    min_quality: Annotated[float, Field(ge=0, le=93)] = 10
    """A tag whose mean Phred quality is below this is dropped."""
    repeated_ditags: Literal["drop", "keep"] = "drop"
    """A ditag seen twice is most often a PCR copy. Choose `keep` for libraries of millions of
    tags, in which abundant tags meet again by chance."""
    linkers: Annotated[tuple[Bases, ...], ONE_OR_MORE] = _LINKERS
    """The bases that follow the site in each linker. Tags within one error of them are dropped."""
    min_count: Annotated[int, Field(ge=1)] = 10
    """A gene with fewer tags than this, in all libraries together, is not tested or clustered."""


class SageSection(SageSettings):
    libraries: Annotated[tuple[Path, ...], ONE_OR_MORE, Field(min_length=1)]
    """Files of reads (FASTA, FASTQ, or a zip of them) or of tag counts. A library takes its name
    from its file, or from its column in a table of several."""
    groups: dict[str, Patterns] | None = None
    """The libraries of each group of replicates, as names in which `*` stands for any text. Each
    group is compared with `reference`, or else with that of the first library."""
    transcripts: Path | None = None
    """A FASTA file of mRNA or cDNA sequences. Without it, tags are not mapped to genes."""

    @property
    def files(self) -> dict[str, Path]:
        return super().files | {f"libraries_{n}": path for n, path in enumerate(self.libraries, 1)}
