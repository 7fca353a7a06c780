"""ChIP-chip: planted sites found, the real FDR, and regions in nulls. All data is simulated."""

import logging
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.measure import SPOTWISE, Options, print_table, run_process
from spotwise.assays.chip.analysis import find_binding
from spotwise.assays.chip.settings import ChipSettings
from spotwise.assays.chip.simulation import REACH, noise, plant_sites
from spotwise.assays.genome.profiles import make_profile
from spotwise.assays.genome.simulation import correlated, tile
from spotwise.model import Floats

Noise = Callable[[int, np.random.Generator], Floats]

NOISES: dict[str, Noise] = {
    "independent": lambda n, rng: noise(n, rng, 0),
    "correlated": noise,
    "correlated far": lambda n, rng: noise(n, rng, 0.97),
    "heavy tails": lambda n, rng: 0.27 * correlated(rng.standard_t(4, n), 0.5),
    "1% of probes high": lambda n, rng: noise(n, rng) + 3 * (rng.random(n) < 0.01),
    "uneven spread": lambda n, rng: noise(n, rng) * np.where(np.arange(n) < n / 4, 1.5, 0.8),
}


def run(options: Options) -> None:
    logging.getLogger("spotwise").setLevel(logging.ERROR)
    trials = 10 * options.seeds
    sizes = ((20_000, 40), (20_000, 500), (1000, 5))
    print_table(
        f"Sites of 2- to 8-fold among probes 100 bases apart, at 5% FDR; {trials} arrays a row",
        ["noise", "probes", "sites", "found", "false regions", "null arrays with a region"],
        (_row(name, *size, trials) for name in NOISES for size in sizes),
    )
    _speed(2_100_000 if options.large else 385_000)


def regions(probes: pl.DataFrame, ratios: Floats, **settings: object) -> pl.DataFrame:
    spots = probes.with_columns(start="position", end="position", log2_ratio=ratios)
    profile = make_profile("ChIP", "ChIP", spots)
    return find_binding([profile], ChipSettings.model_validate(settings)).regions


def score(found: pl.DataFrame, sites: pl.DataFrame) -> tuple[float, float]:
    """The share of the sites that lie in a region, and of the regions that no site reaches."""
    pairs = found.with_row_index().join(sites.with_row_index("site"), "chromosome")
    gap = pl.max_horizontal(
        pl.col("start") - pl.col("position"), pl.col("position") - pl.col("end")
    )
    true = pairs.filter(gap < REACH)["index"].n_unique()
    inside = pairs.filter(gap <= 0)["site"].n_unique()
    return inside / len(sites), (len(found) - true) / max(len(found), 1)


def _row(name: str, count: int, planted: int, trials: int) -> list[object]:
    results = []
    for seed in range(trials):
        rng = np.random.default_rng([seed, count, planted])
        probes = tile(2, count // 2, 100, rng)
        ratios, sites = plant_sites(probes, planted, rng)
        null = NOISES[name](count, rng)
        results.append([*score(regions(probes, ratios + null), sites), len(regions(probes, null))])
    found, false, nulls = np.array(results).T
    shares = (f"{share.mean():.1%}" for share in (found, false))
    return [name, count, planted, *shares, np.count_nonzero(nulls)]


def _speed(count: int) -> None:
    rng = np.random.default_rng(0)
    probes = tile(20, count // 20, 100, rng)
    with TemporaryDirectory() as folder:
        table = Path(folder, "ratios.tsv")
        probes.with_columns(ChIP=noise(count, rng).round(4)).write_csv(table, separator="\t")
        cost = run_process((*SPOTWISE, "chip", table, "-o", folder))
    row = [count, f"{cost.seconds:.1f}", cost.peak_bytes // 10**6]
    print_table("One array, whole process", ["probes", "seconds", "peak MB"], [row])
