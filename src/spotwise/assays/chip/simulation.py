"""ChIP-chip of a protein with known binding sites."""

import numpy as np
import polars as pl

from spotwise.assays.genome.simulation import correlated, project, slide_table, tile
from spotwise.assays.simulations import Files
from spotwise.model import Floats

REACH = 500
"""Bases from a site at which no fragment that holds it is left."""


def plant_sites(
    probes: pl.DataFrame,
    count: int,
    rng: np.random.Generator,
    heights: tuple[float, float] = (1, 3),
) -> tuple[Floats, pl.DataFrame]:
    """Each probe's true log2 ratio, and `chromosome position log2_ratio` of the sites."""
    step = len(probes) // max(count, 1)
    rows = np.arange(count) * step + rng.integers(step // 4, step - step // 4, count)
    sites = probes[rows].select("chromosome", "position", log2_ratio=rng.uniform(*heights, count))
    ratios = np.zeros(len(probes))
    for chromosome, position, height in sites.iter_rows():
        near = (1 - (probes["position"] - position).abs() / REACH).clip(0).to_numpy()
        ratios += (
            np.log2(1 + (2**height - 1) * near) * (probes["chromosome"] == chromosome).to_numpy()
        )
    return ratios, sites


def noise(count: int, rng: np.random.Generator, correlation: float = 0.7) -> Floats:
    """Half of its variance is a probe's own, and half is shared with neighbours."""
    return 0.25 * (rng.normal(size=count) + correlated(rng.normal(size=count), correlation))


def simulate_project(seed: int) -> Files:
    rng = np.random.default_rng(seed)
    probes = tile(3, 4000, 100, rng)
    ratios, sites = plant_sites(probes, 30, rng)
    slides = [slide_table(probes["id"], s * ratios + noise(len(probes), rng), rng) for s in (1, -1)]
    # Each site lies 200 bases upstream of a gene.
    sites = sites.with_columns(gene=pl.format("GENE{}", pl.int_range(1, pl.len() + 1)))
    forward = pl.int_range(pl.len()) % 2 == 0
    start = pl.col("position") + pl.when(forward).then(200).otherwise(-2200)
    strand = pl.when(forward).then(pl.lit("+")).otherwise(pl.lit("-"))
    genes = sites.select("gene", "chromosome", start=start, end=start + 2000, strand=strand)
    files = project("chip", probes, slides, "ChIP", "input")
    files["config/config.yaml"] = f"{files['config/config.yaml']}  genes: genes.tsv\n"
    return files | {"genes.tsv": genes, "truth/sites.tsv": sites}
