"""In a project, this is like any assay along a genome."""

from spotwise.assays.genome.traits import ALONG_A_GENOME

ASSAY = ALONG_A_GENOME
