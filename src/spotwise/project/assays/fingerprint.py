"""Fingerprinting starts from its own matrix of signals, and makes no expression matrix."""

from spotwise.project.assays import Assay

ASSAY = Assay(own_samples=lambda config: (), expression=False)
