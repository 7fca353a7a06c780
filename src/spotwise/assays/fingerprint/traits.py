"""Fingerprinting starts from its own matrix of signals, and makes no expression matrix."""

from spotwise.assays.traits import Assay

ASSAY = Assay(own_samples=lambda section, keys: (), expression=False)
