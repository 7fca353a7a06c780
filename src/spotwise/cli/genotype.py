"""`spotwise genotype`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.assays.genotype.settings import GenotypeSettings
from spotwise.cli.flags import Names, Output, VerdictsFile
from spotwise.steps import genotype as step


def genotype(
    tables: list[Path],
    /,
    *,
    output: Output,
    details: Path | None = None,
    vcf: Path | None = None,
    sites: Path | None = None,
    sexes: Path | None = None,
    slides: Names = None,
    verdicts: VerdictsFile = None,
    settings: Annotated[GenotypeSettings | None, Parameter(name="*")] = None,
) -> None:
    """Call SNP and indel genotypes from two alleles' intensities.

    Example: `spotwise genotype A.tsv B.tsv -o calls.tsv`

    Parameters
    ----------
    tables
        Sites by samples for allele A, then for allele B; or, with `--slides`, spot tables.
    output
        The table to write: the count of A alleles, or an empty cell for a no-call.
    details
        A folder for `confidence.tsv`, `sites.tsv`, `samples.tsv` and `examples.tsv`.
    vcf
        Also write the calls as VCF. It needs `--sites` with positions and alleles.
    sites
        A table of `site`, `chromosome` and, for a VCF, `position`, `allele_a` and `allele_b`.
    sexes
        A table of `sample` and `sex`, which sets the copies of X and Y.
    slides
        The sample on a two-channel slide. Repeat it for each spot table, in order.
    """
    step.genotype(
        tables,
        output=output,
        details=details,
        vcf=vcf,
        sites=sites,
        sexes=sexes,
        slides=slides,
        verdicts=verdicts,
        settings=settings,
    )
