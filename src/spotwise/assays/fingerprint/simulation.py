"""A simulated cDNA library, hybridised with short oligos one at a time."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from spotwise.assays.simulations import Files
from spotwise.model import Floats, Integers
from spotwise.simulate.dna import BASES, fasta

_K = 8
_PLACES = 4 ** np.arange(_K - 1, -1, -1)
_CODONS = np.indices((4, 4, 4)).reshape(3, -1).T

_CONFIG = """\
# Simulated oligo fingerprints. Each clone's gene is in truth/.
assay: fingerprint
fingerprint:
  signals: signals.tsv
  transcripts: known.fasta
"""


@dataclass(frozen=True)
class LibrarySpec:
    clones: int = 31_000
    oligos: int = 200
    zipf: float = 0.9
    """Abundance falls with this power of a gene's rank. Over half the genes seen have one clone."""
    insert: float = 1200
    """The median length of a clone, from the 3' end. Nine in ten lie within half and twice it."""
    paralogues: float = 0.15
    """The share of genes that are 80 to 95% identical to another."""
    false_negatives: float = 0.2
    """The share of matches that give no signal."""
    false_positives: float = 0.2
    """Signals without a match, as a share of all signals."""
    noise: float = 0.35
    """The standard deviation of a signal's natural log. A match adds about 1.6."""
    empty: float = 0.02
    """The share of wells with no insert."""
    missing: float = 0.01


@dataclass(frozen=True)
class SimulatedLibrary:
    signals: pl.DataFrame
    """`clone`, then a column for each oligo, titled with its sequence."""
    truth: pl.DataFrame
    """`clone cluster gene length`. An empty well is in cluster 0."""
    transcripts: pl.DataFrame
    """`transcript gene sequence` of the genes that have a clone."""


def simulate_library(spec: LibrarySpec, seed: int) -> SimulatedLibrary:
    rng = np.random.default_rng(seed)
    abundance = (np.arange(max(spec.clones // 2, 1)) + 3.0) ** -spec.zipf
    drawn = rng.choice(len(abundance), spec.clones, p=abundance / abundance.sum())
    gene = np.unique(drawn, return_inverse=True)[1]
    sequences = _genes(rng, gene.max() + 1, spec.paralogues)
    oligos = _choose_oligos(rng, sequences, spec.oligos)
    whole, partial = _nearest_matches(sequences, oligos)
    lengths = rng.lognormal(np.log(spec.insert), 0.42, spec.clones).clip(300)
    lengths = np.minimum(lengths, np.array([len(one) for one in sequences])[gene]).astype(int)
    lengths[rng.random(spec.clones) < spec.empty] = 0
    values = _hybridise(
        rng, whole[gene] <= lengths[:, None], partial[gene] <= lengths[:, None], spec
    )
    clones = pl.Series("clone", [f"C{n:06}" for n in range(1, spec.clones + 1)])
    names = pl.Series("gene", [f"G{n:05}" for n in range(1, len(sequences) + 1)])
    titles = [_letters(oligo // _PLACES % 4) for oligo in oligos]
    truth = pl.DataFrame([clones, pl.Series("cluster", (gene + 1) * (lengths > 0))])
    return SimulatedLibrary(
        pl.from_numpy(values, titles, orient="row").fill_nan(None).insert_column(0, clones),
        truth.with_columns(gene=pl.when(pl.col("cluster") > 0).then(names[gene]), length=lengths),
        pl.DataFrame(
            {"transcript": names + ".1", "gene": names, "sequence": list(map(_letters, sequences))}
        ),
    )


def simulate_project(seed: int) -> Files:
    library = simulate_library(LibrarySpec(clones=3000), seed)
    return {
        "config/config.yaml": _CONFIG,
        "signals.tsv": library.signals,
        "known.fasta": fasta(library.transcripts.gather_every(2)),
        "truth/clones.tsv": library.truth,
    }


def _letters(bases: Integers) -> str:
    return str(BASES[bases].tobytes().decode())


def _genes(rng: np.random.Generator, count: int, paralogues: float) -> list[Integers]:
    """Codons are used unevenly and genes differ in GC, so unrelated genes share many oligos."""
    usage, strong = rng.lognormal(0, 0.6, len(_CODONS)), np.isin(_CODONS, (1, 2)).sum(axis=1)
    genes: list[Integers] = []
    for _ in range(count):
        if genes and rng.random() < paralogues:
            bases = genes[rng.integers(len(genes))]
            changed = rng.random(len(bases)) < rng.uniform(0.05, 0.2)
            genes.append((bases + changed * rng.integers(1, 4, len(bases))) % 4)
            continue
        weights = usage * np.exp(rng.normal(0, 0.25) * strong)
        codons = int(np.clip(rng.lognormal(np.log(1800), 0.5), 500, 8000)) // 3
        genes.append(_CODONS[rng.choice(len(usage), codons, p=weights / weights.sum())].ravel())
    return [genes[n] for n in rng.permutation(count)]


def _words(bases: Integers) -> Integers:
    return np.asarray(sliding_window_view(bases, _K) @ _PLACES)


def _other_strand(words: Integers) -> Integers:
    return np.asarray((3 - words[:, None] // _PLACES % 4) @ _PLACES[::-1])


def _choose_oligos(rng: np.random.Generator, genes: list[Integers], count: int) -> Integers:
    """Probes are picked among the commoner octamers, or most would hit too few clones to tell."""
    every = np.arange(4**_K)
    seen = np.bincount(np.concatenate([_words(one) for one in genes[:1000]]), minlength=len(every))
    other = _other_strand(every)
    common = np.argsort(-(seen + seen[other]) * (every < other), kind="stable")[:2500]
    return rng.choice(common, count, replace=False)


def _nearest_matches(genes: list[Integers], oligos: Integers) -> tuple[Floats, Floats]:
    """How far from its 3' end a gene first holds each oligo, and first all but an end base."""
    strands = np.array([oligos, _other_strand(oligos)])
    ends = [strands // 4 * 4 + base for base in range(4)]
    ends += [strands % _PLACES[0] + base * _PLACES[0] for base in range(4)]
    near = np.concatenate(ends)
    whole, partial = np.empty((2, len(genes), len(oligos)), np.float32)
    depth = np.full(4**_K, np.inf, np.float32)
    for row, bases in enumerate(genes):
        words = _words(bases)
        np.minimum.at(depth, words, np.arange(len(bases), _K - 1, -1, dtype=np.float32))
        whole[row], partial[row] = depth[strands].min(axis=0), depth[near].min(axis=0)
        depth[words] = np.inf
    return whole, partial


def _hybridise(
    rng: np.random.Generator, match: Integers, nearly: Integers, spec: LibrarySpec
) -> Floats:
    """Signals scale with the DNA in the spot and the oligo's label. Near matches bind weakly."""
    clones, oligos = match.shape
    bound = match & (rng.random(match.shape) >= spec.false_negatives)
    stray = bound.sum() * spec.false_positives / (1 - spec.false_positives) / (~match).sum()
    bound |= ~match & (rng.random(match.shape) < stray)
    level = 1 + rng.lognormal(np.log(4), 0.3, oligos) * np.maximum(bound, 0.08 * nearly)
    level *= rng.lognormal(0, 0.5, (clones, 1)) * rng.lognormal(np.log(200), 0.6, oligos)
    signals = np.rint(level * rng.lognormal(0, spec.noise, match.shape))
    return np.where(rng.random(match.shape) < spec.missing, np.nan, signals)
