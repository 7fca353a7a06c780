"""Probes along a genome: the code that copy number and ChIP-chip share."""
