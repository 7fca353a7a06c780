"""Genotyping starts from two matrices, or from two-channel slides with a sample each."""

from pathlib import Path

from spotwise.assays.genotype.files import read_sites
from spotwise.assays.genotype.settings import GenotypeSection
from spotwise.assays.genotype.vcf import placed_sites
from spotwise.assays.traits import Assay, ProjectKeys
from spotwise.errors import SpotwiseError


def matrices(section: GenotypeSection) -> list[Path]:
    """Those of alleles A and B, or none if the project starts from slides."""
    return [path for path in (section.a, section.b) if path]


def writes_vcf(section: GenotypeSection) -> bool:
    try:
        return bool(section.sites and len(placed_sites(read_sites(section.sites))))
    except SpotwiseError:  # The job will say what is wrong with it.
        return False


def _own_samples(section: GenotypeSection, keys: ProjectKeys) -> tuple[str, ...] | None:
    if keys.matrix and not matrices(section):
        raise SpotwiseError("genotyping needs a matrix for each allele, as `genotype.a` and `.b`")
    # No other stage needs the samples' names, and the matrices may be gigabytes.
    return () if matrices(section) else None


# Calls are made from the spots as measured. Their ratios are the signal, so none is bent straight.
ASSAY = Assay(
    defaults={"normalize": {"within": "none"}}, own_samples=_own_samples, expression=False
)
