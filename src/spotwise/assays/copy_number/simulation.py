"""Array CGH of a genome with known gains and losses."""

import numpy as np
import polars as pl

from spotwise.assays.genome.simulation import correlated, project, slide_table, tile
from spotwise.assays.simulations import Files
from spotwise.model import Floats

_CROSS_HYBRIDISATION = 0.12
"""The share of a probe's signal that comes from elsewhere, and flattens the ratios."""


def plant_changes(
    probes: pl.DataFrame, rng: np.random.Generator, shortest: int = 5
) -> tuple[Floats, pl.DataFrame]:
    """Each probe's true log2 ratio, and `chromosome start end probes copy_number` of the changes.

    Two chromosomes in three get one, of any length from `shortest` probes to half of it.
    """
    copies, rows = np.full(len(probes), 2), []
    for n, own in enumerate(probes.with_row_index().partition_by("chromosome")):
        if n % 3 < 2:
            count = int(np.exp(rng.uniform(np.log(shortest), np.log(len(own) / 2))) + 0.5)
            inside = own.slice(int(rng.integers(len(own) - count + 1)), count)
            number = int(rng.choice([0, 1, 1, 1, 3, 3, 3, 4]))
            copies[inside["index"].to_numpy()] = number
            rows.append((own["chromosome"][0], *inside["position"].gather([0, -1]), count, number))
    truth = pl.DataFrame(
        rows, ["chromosome", "start", "end", "probes", "copy_number"], orient="row"
    )
    return np.log2(_CROSS_HYBRIDISATION + (1 - _CROSS_HYBRIDISATION) * copies / 2), truth


def noise(count: int, rng: np.random.Generator, sd: float = 0.12, waves: float = 0.04) -> Floats:
    """Of single probes, with one in 200 far off, and of waves some 20 probes long."""
    outliers = (rng.random(count) < 0.005) * rng.normal(0, 1, count)
    return rng.normal(0, sd, count) + outliers + waves * correlated(rng.normal(size=count), 0.95)


def simulate_project(seed: int) -> Files:
    rng = np.random.default_rng(seed)
    probes = tile(12, 400, 250_000, rng)
    ratios, truth = plant_changes(probes, rng)
    slides = [slide_table(probes["id"], s * ratios + noise(len(probes), rng), rng) for s in (1, -1)]
    return project("copy_number", probes, slides, "tumour", "normal") | {"truth/changes.tsv": truth}
