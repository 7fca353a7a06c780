"""Simulated SAGE: transcripts, and concatemer reads with the faults of real ones."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from spotwise.assays.simulations import Files
from spotwise.model import Floats
from spotwise.simulate.dna import fasta, random_dna, reverse_complement

SITE = "CATG"
_LINKERS = {
    10: ("TCCCTATTAAGCC", "TCCCCGTACATCG"),
    17: ("TCGGATATTAAGCCTAGT", "TCGGACGTACATCGTTAG"),
}
_DITAGS_A_READ = 20
_GROUPS = ("control", "early", "middle", "late")
_PATTERNS = ((0, 0, 0, 0), (0, 3, 1.5, 0), (0, -1, -2, -3), (0, 0, 1, 3))

_CONFIG = """\
# Simulated SAGE libraries. What went into them is in truth/.
assay: sage
reference: control
sage:
  libraries:
{libraries}
  groups:
{groups}
  transcripts: transcripts.fasta
"""


@dataclass(frozen=True)
class Faults:
    linker: float = 0.01
    """The share of tags that come from a linker."""
    partial: float = 0.02
    """The share that come from the last site but one, after an incomplete digest."""
    repeated: float = 0.03
    """The share of ditags that PCR copies."""
    miscalls: bool = True
    """Whether bases are wrong as often as their qualities say."""


def simulate_transcripts(rng: np.random.Generator, genes: int) -> pl.DataFrame:
    """`transcript gene sequence`. Some have a second 3' end, or share theirs with another gene."""
    rows: list[tuple[str, str, str]] = []
    for number in range(1, genes + 1):
        gene, sequence = f"G{number:05}", random_dna(rng, int(rng.lognormal(6.7, 0.5)) + 100)
        if rows and rng.random() < 0.03:
            sequence += rows[-1][2][-600:]
        rows.append((f"{gene}.1", gene, sequence))
        if rng.random() < 0.1:
            rows.append((f"{gene}.2", gene, sequence + random_dna(rng, 400)))
    return pl.DataFrame(rows, ["transcript", "gene", "sequence"], orient="row")


def simulate_reads(
    rng: np.random.Generator,
    sequences: list[str],
    abundance: Floats,
    tags: int,
    length: int = 10,
    faults: Faults | None = None,
) -> tuple[pl.DataFrame, list[int]]:
    """Reads (`sequence quality`) of about so many tags, and each transcript's number of tags."""
    faults = faults or Faults()
    tails = [[part + "A" * 20 for part in _after_sites(sequence)] for sequence in sequences]
    weights = abundance * np.array([bool(parts) for parts in tails])
    drawn = rng.choice(len(tails), tags // 2 * 2, p=weights / weights.sum())
    counts, halves = [0] * len(tails), []
    # BsmFI cuts 10 to 12 bases past the site, and MmeI 16 or 17 and a shared overhang.
    cuts = rng.choice([10, 11, 12], len(drawn), p=[0.08, 0.7, 0.22]) if length == 10 else None
    for index, (source, luck) in enumerate(zip(drawn, rng.random(len(drawn)), strict=True)):
        if luck < faults.linker:
            tail = _LINKERS[length][index % 2]
        elif luck > 1 - faults.partial and len(tails[source]) > 1:
            tail = tails[source][-2]
        else:
            tail = tails[source][-1]
            counts[source] += 1
        halves.append(tail[: length if cuts is None else cuts[index]])
    ditags = [a + reverse_complement(b) for a, b in zip(halves[::2], halves[1::2], strict=True)]
    copies = rng.choice(len(ditags), int(faults.repeated * len(ditags)))
    ditags += [reverse_complement(ditags[n]) if n % 2 else ditags[n] for n in copies]
    ditags = [ditags[n] for n in rng.permutation(len(ditags))]
    inserts = (ditags[n : n + _DITAGS_A_READ] for n in range(0, len(ditags), _DITAGS_A_READ))
    reads = [_read(rng, SITE.join(["GAGCTCGGATCCG", *one, "CTCGAG"]), faults) for one in inserts]
    return pl.DataFrame(reads, ["sequence", "quality"], orient="row"), counts


def simulate_project(seed: int) -> Files:
    rng = np.random.default_rng(seed)
    transcripts = simulate_transcripts(rng, 600)
    genes, gene_of = np.unique(transcripts["gene"].to_numpy(), return_inverse=True)
    module = rng.choice(len(_PATTERNS), len(genes), p=[0.7, 0.1, 0.1, 0.1])
    change = np.array(_PATTERNS, float)[module]
    level = rng.lognormal(0, 1.3, len(transcripts))
    sequences = transcripts["sequence"].to_list()
    files: dict[str, pl.DataFrame | str] = {}
    counts = transcripts.select("transcript", "gene")
    for column, group in enumerate(_GROUPS):
        for name in (f"{group}_1", f"{group}_2"):
            fold = 2 ** change[:, column] * rng.lognormal(0, 0.15, len(genes))
            reads, drawn = simulate_reads(rng, sequences, level * fold[gene_of], 20_000)
            files[f"reads/{name}.fastq"] = "".join(
                f"@{name}.{n}\n{bases}\n+\n{quality}\n"
                for n, (bases, quality) in enumerate(reads.rows(), 1)
            )
            counts = counts.with_columns(pl.Series(name, drawn))
    config = _CONFIG.format(
        libraries="\n".join(f"    - {path}" for path in files),
        groups="\n".join(f"    {group}: {group}_*" for group in _GROUPS),
    )
    truth = {"gene": genes.tolist(), "cluster": module, **dict(zip(_GROUPS, change.T, strict=True))}
    return files | {
        "config/config.yaml": config,
        "transcripts.fasta": fasta(transcripts),
        "truth/genes.tsv": pl.DataFrame(truth),
        "truth/counts.tsv": counts,
    }


def _after_sites(sequence: str) -> list[str]:
    parts = sequence.split(SITE)
    return [SITE.join(parts[n:])[:20] for n in range(1, len(parts))]


def _read(rng: np.random.Generator, sequence: str, faults: Faults) -> tuple[str, str]:
    """Quality falls along a Sanger read, and faster in some."""
    along = np.arange(len(sequence)) / len(sequence)
    quality = 45 - rng.uniform(5, 42) * along**3 + rng.normal(0, 4, len(sequence))
    quality = np.clip(quality, 2, 60).astype(np.uint8) if faults.miscalls else 0 * along + 60
    bases = np.frombuffer(sequence.encode(), np.uint8).copy()
    wrong = faults.miscalls & (rng.random(len(bases)) < 10 ** (quality / -10))
    bases[wrong] = rng.choice(np.frombuffer(b"ACGTN", np.uint8), wrong.sum())
    return bases.tobytes().decode(), (quality + 33).astype(np.uint8).tobytes().decode()
