"""Exon and junction probes with planted splicing events and fusions, and what mimics them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from spotwise.assays.simulations import Files

_CONFIG = """\
# A simulated exon and junction array. The planted events are under truth/.
assay: splicing
splicing:
  file: exons.tsv
  case: tumour*
  control: normal*
"""
_JUNCTIONS = 60


@dataclass(frozen=True)
class ExonSpec:
    """Levels and their spreads are log2."""

    genes: int = 600
    replicates: int = 3
    spliced: float = 0.15
    """The share of the genes with an exon that changes by 2 to 6 times."""
    fusions: int = 6
    changed: float = 0.3
    """The share of the genes that change as a whole, by 2 to 16 times."""
    level: float = 9
    noise: float = 0.18
    background: float = 5
    background_spread: float = 0.5
    ceiling: float = 15.5
    clipped: bool = False
    """Saturation by the scanner, which is sudden, and not by the probes' filling up."""
    dead: float = 0.1
    """The share of the probes that bind next to nothing."""
    cross: float = 0.0
    """The share that also bind a transcript of another gene."""
    slope_spread: float = 0.0
    decay: float = 0.0
    """By how much the 5' ends fall in the first tumour, whose RNA is degraded."""


@dataclass(frozen=True)
class Exons:
    table: pl.DataFrame
    """`probe gene exon position partner`, then `tumour1`, ..., `normal1`, ..."""
    events: pl.DataFrame
    """`probe gene splicing_index`."""
    fusions: pl.DataFrame
    """`sample gene partner probe`: the 5' gene, the 3' gene and its first probe in the fusion."""


def simulate_exons(spec: ExonSpec, seed: int) -> Exons:
    """A fusion drives its 3' gene's later exons in one tumour, and has a junction probe."""
    rng, count = np.random.default_rng(seed), spec.replicates
    sizes = rng.integers(4, 25, spec.genes)
    genes, starts = np.repeat(np.arange(spec.genes), sizes), np.cumsum(sizes) - sizes
    rank, tumour = np.arange(len(genes)) - starts[genes], np.arange(2 * count) < count
    names = np.array([f"G{n + 1:05}" for n in range(spec.genes)])
    ids = np.array([f"{names[gene]}_{n + 1}" for gene, n in zip(genes, rank, strict=True)])
    samples = [f"{group}{n + 1}" for group in ("tumour", "normal") for n in range(count)]

    change = rng.uniform(1, 4, spec.genes) * rng.choice([-1, 1], spec.genes)
    change *= rng.random(spec.genes) < spec.changed
    amounts = rng.normal(0, 2, (spec.genes, 1)) + rng.normal(0, 0.25, (spec.genes, 2 * count))
    amounts += np.outer(change, tumour - 0.5)
    targets = amounts[genes]

    order = rng.permutation(np.flatnonzero(sizes >= 10))
    pairs = order[: 2 * min(_JUNCTIONS, len(order) // 2)].reshape(-1, 2)
    fused = pairs[: spec.fusions]
    spliced = np.flatnonzero(rng.random(spec.genes) < spec.spliced)
    spliced = np.setdiff1d(spliced, fused)
    exons = starts[spliced] + rng.integers(sizes[spliced])
    index = rng.uniform(1, 2.6, len(exons)) * rng.choice([-1, 1], len(exons))
    targets[exons] -= np.abs(index)[:, None] * (tumour == (index < 0)[:, None])

    # Half of a junction probe matches each of its genes.
    junctions = np.logaddexp2(*amounts[pairs.T]) - 5
    carriers, breaks = rng.integers(count, size=len(fused)), []
    for n, ((_, partner), sample) in enumerate(zip(fused, carriers, strict=True)):
        breaks.append(starts[partner] + rng.integers(4, sizes[partner] - 3))
        amount = max(amounts[partner].max(), 0) + rng.uniform(2, 3.5)
        targets[breaks[-1] : starts[partner] + sizes[partner], sample] = amount
        junctions[n, sample] = np.logaddexp2(junctions[n, sample], amount)
    targets[:, 0] -= spec.decay * (1 - rank / (sizes[genes] - 1))
    targets = np.vstack([targets, junctions])

    shape = len(targets), 1
    dead = rng.random(shape) < spec.dead
    dead[exons] = dead[len(genes) :] = False
    affinity = rng.normal(spec.level, 1.1, shape) - 10 * dead
    bound = 2 ** (affinity + targets * rng.normal(1, spec.slope_spread, shape))
    bound += 2 ** rng.normal(spec.background, spec.background_spread, shape)
    bound += (rng.random(shape) < spec.cross) * 2 ** rng.normal(spec.level, 2, shape)
    if not spec.clipped:
        bound = 1 / (1 / bound + 2 ** -rng.normal(spec.ceiling, 0.3, shape))
    spread = spec.noise * np.sqrt(10 / rng.chisquare(10, shape))
    spread = spread * np.sqrt(1 + 2 * 2**spec.background / bound)
    values = np.log2(bound) + rng.normal(0, spread) + rng.normal(0, 0.2, 2 * count)
    values = np.minimum(values, spec.ceiling) if spec.clipped else values

    own = {"probe": ids, "gene": names[genes], "exon": rank + 1, "position": rank + 1}
    five, three = names[pairs.T]
    joined = {"probe": five + "--" + three, "gene": five, "partner": three}
    probes = pl.concat([pl.DataFrame(own), pl.DataFrame(joined)], how="diagonal")
    return Exons(
        probes.hstack(pl.DataFrame(values.round(3), samples, orient="row")),
        pl.DataFrame({"probe": ids[exons], "gene": names[spliced], "splicing_index": index}),
        pl.DataFrame(
            {
                "sample": np.array(samples)[carriers],
                "gene": five[: len(fused)],
                "partner": three[: len(fused)],
                "probe": ids[np.array(breaks, int)],
            }
        ),
    )


def simulate_project(seed: int) -> Files:
    exons = simulate_exons(ExonSpec(), seed)
    return {
        "config/config.yaml": _CONFIG,
        "exons.tsv": exons.table,
        "truth/events.tsv": exons.events,
        "truth/fusions.tsv": exons.fusions,
    }
