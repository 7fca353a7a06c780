"""Settings of oligonucleotide fingerprinting."""

from pathlib import Path

from spotwise.settings.base import Settings


class FingerprintSection(Settings):
    """Files alone: the scale, the error rates and the number of genes come from the signals."""

    signals: Path
    """A matrix with a row for each clone and a column for each oligo: intensities, their logs, or
    calls of 0 and 1."""
    transcripts: Path | None = None
    """A FASTA file of known cDNAs. Without it, clusters are not named."""
    oligos: Path | None = None
    """A table of `oligo` and `sequence`, if the matrix's columns are not titled with sequences."""
