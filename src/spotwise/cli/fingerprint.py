"""`spotwise fingerprint`."""

from pathlib import Path

from spotwise.cli.flags import Output
from spotwise.steps import fingerprint as step


def fingerprint(
    signals: Path, /, *, output: Output, transcripts: Path | None = None, oligos: Path | None = None
) -> None:
    """Cluster clones into genes by their oligo fingerprints.

    Example: `spotwise fingerprint signals.tsv --transcripts cdna.fasta -o fingerprint`

    Parameters
    ----------
    signals
        A row for each clone and a column for each oligo: intensities, logs, or calls of 0 and 1.
    output
        The folder for `clones.tsv`, `genes.tsv`, `oligos.tsv` and `fingerprints.tsv`.
    transcripts
        A FASTA file of known cDNAs. Without it, clusters are not named.
    oligos
        A table of `oligo` and `sequence`, if the columns are not titled with sequences.
    """
    step.fingerprint(signals, output=output, transcripts=transcripts, oligos=oligos)
