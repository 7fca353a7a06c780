"""Genotyping starts from two matrices, or from two-channel slides with a sample each."""

from pathlib import Path

from spotwise.assays.genotype.files import read_sites
from spotwise.assays.genotype.settings import GenotypeSection
from spotwise.assays.genotype.vcf import placed_sites
from spotwise.errors import SpotwiseError
from spotwise.project.assays import Assay
from spotwise.project.settings import Config
from spotwise.workflow.flags import flags, setting_flags


def matrices(config: Config) -> list[Path]:
    """Those of alleles A and B, or none if the project starts from slides."""
    return [path for path in (_section(config).a, _section(config).b) if path]


def writes_vcf(config: Config) -> bool:
    sites = _section(config).sites
    try:
        return bool(sites and len(placed_sites(read_sites(sites))))
    except SpotwiseError:  # The job will say what is wrong with it.
        return False


def genotype_flags(config: Config, slides: list[str], vcf: list[str]) -> list[str]:
    return setting_flags(_section(config), without=("a", "b")) + flags(
        slides=slides, vcf=vcf, verdicts="results/slides.tsv" if slides else None
    )


def _section(config: Config) -> GenotypeSection:
    section: GenotypeSection = config.genotype or GenotypeSection()
    return section


def _own_samples(config: Config) -> tuple[str, ...] | None:
    if config.matrix and not matrices(config):
        raise SpotwiseError("genotyping needs a matrix for each allele, as `genotype.a` and `.b`")
    # No other stage needs the samples' names, and the matrices may be gigabytes.
    return () if matrices(config) else None


# Calls are made from the spots as measured. Their ratios are the signal, so none is bent straight.
ASSAY = Assay(
    defaults={"normalize": {"within": "none"}}, own_samples=_own_samples, expression=False
)
