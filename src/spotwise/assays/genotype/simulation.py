"""Simulated intensities of the two alleles of SNPs and indels."""

import numpy as np
import polars as pl

from spotwise.assays.simulations import Files
from spotwise.model import Floats, Integers


def draw_genotypes(
    sites: int, samples: int, seed: int = 0, frequency: float | None = None
) -> Integers:
    """Counts of A alleles in Hardy-Weinberg proportions; by default, of all frequencies."""
    rng = np.random.default_rng(seed)
    frequencies = rng.beta(0.6, 0.6, (sites, 1)) if frequency is None else frequency
    return np.asarray(rng.binomial(2, frequencies, (sites, samples)))


def allele_intensities(
    a_copies: Integers,
    b_copies: Integers,
    *,
    noise: float = 0.08,
    crosstalk: float = 0.03,
    background: float = 0.03,
    seed: int = 0,
) -> tuple[Floats, Floats]:
    """Two (sites, samples) matrices in which two copies give about 1.

    Sites differ in brightness, allelic bias and `crosstalk` between the alleles; samples differ in
    each channel's gain. `noise` is the relative error of a measurement.
    """
    rng = np.random.default_rng(seed)
    copies = np.array([a_copies, b_copies]) / 2
    _, sites, samples = copies.shape
    bound = copies + crosstalk * rng.lognormal(0, 0.5, (2, sites, 1)) * copies[::-1]
    bound *= rng.lognormal(0, 0.35, (sites, 1)) * rng.lognormal(0, 0.2, (2, sites, 1))
    bound += background * rng.lognormal(0, 0.3, (2, sites, 1))
    seen = bound * rng.lognormal(0, noise, copies.shape) + rng.normal(0, noise / 8, copies.shape)
    a, b = seen * rng.lognormal(0, 0.15, (2, 1, samples))
    return a, b


def simulate_project(seed: int) -> Files:
    """40 people, of whom the last is a blank, on four chromosomes. Every tenth site is an indel."""
    chromosomes = np.repeat(["1", "2", "X", "Y"], [400, 300, 80, 20])
    male = np.arange(40) % 2 == 0
    ploidy = np.full((len(chromosomes), len(male)), 2)
    ploidy[chromosomes == "X"], ploidy[chromosomes == "Y"] = 2 - male, male
    ploidy[:, -1] = 0
    rng = np.random.default_rng(seed)
    copies = rng.binomial(ploidy, rng.beta(0.6, 0.6, (len(ploidy), 1)))
    a, b = allele_intensities(copies, ploidy - copies, seed=seed)
    ids = [f"site{n + 1}" for n in range(len(ploidy))]
    samples = [f"person{n + 1}" for n in range(len(male))]

    def matrix(values: Floats) -> pl.DataFrame:
        cells = pl.DataFrame(values, samples, orient="row").fill_nan(None).cast(pl.Int32)
        return cells.insert_column(0, pl.Series("site", ids))

    sites = {"site": ids, "chromosome": chromosomes, "position": 5000 * np.arange(1, len(ids) + 1)}
    sites |= {"allele_a": ["A"] * len(ids), "allele_b": ([*"CGTGGCGTG", "ACT"]) * (len(ids) // 10)}
    return {
        "config/config.yaml": (
            "note: Simulated data.\nassay: genotype\ngenotype:\n  a: a.tsv\n  b: b.tsv\n"
            "  sites: sites.tsv\n  sexes: sexes.tsv\n"
        ),
        "a.tsv": matrix(9000 * a),
        "b.tsv": matrix(5000 * b),
        "sites.tsv": pl.DataFrame(sites),
        "sexes.tsv": pl.DataFrame({"sample": samples, "sex": np.where(male, "male", "female")}),
        "truth/calls.tsv": matrix(np.where(ploidy > 0, copies * 2 / np.maximum(ploidy, 1), np.nan)),
    }
