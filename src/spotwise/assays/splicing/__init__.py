"""Changes in splicing, and fusion candidates, from exon and junction probes."""

from spotwise.assays.splicing.analysis import Splicing, find_splicing

__all__ = ["Splicing", "find_splicing"]
