"""Copy number in the workflow."""

from spotwise.project.assays.genome import ALONG_A_GENOME

ASSAY = ALONG_A_GENOME
