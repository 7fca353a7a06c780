"""Copy number in the workflow."""

from spotwise.cli.workflow.assays.genome import ALONG_A_GENOME

ASSAY = ALONG_A_GENOME
