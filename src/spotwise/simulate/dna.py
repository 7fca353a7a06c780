"""Random DNA, for the assays that read sequences."""

import numpy as np
import polars as pl

BASES = np.frombuffer(b"ACGT", np.uint8)


def random_dna(rng: np.random.Generator, length: int) -> str:
    return str(rng.choice(BASES, length).tobytes().decode())


def reverse_complement(sequence: str) -> str:
    return sequence[::-1].translate(str.maketrans("ACGT", "TGCA"))


def fasta(transcripts: pl.DataFrame) -> str:
    """The text of a frame of `transcript gene sequence`."""
    return "".join(f">{name} gene={gene}\n{bases}\n" for name, gene, bases in transcripts.rows())
