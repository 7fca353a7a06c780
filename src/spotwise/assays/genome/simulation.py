"""Probes along a genome, their correlated noise, and two-channel slides of them."""

import numpy as np
import polars as pl
from scipy.signal import lfilter

from spotwise.model import Floats

_COLUMNS = 100


def tile(chromosomes: int, probes: int, spacing: float, rng: np.random.Generator) -> pl.DataFrame:
    """`id chromosome position`, with `probes` a chromosome, unevenly spaced."""
    gaps = spacing * (0.5 + rng.exponential(0.5, (chromosomes, probes)))
    return pl.DataFrame(
        {
            "id": [f"P{n + 1}" for n in range(gaps.size)],
            "chromosome": np.repeat([f"chr{n + 1}" for n in range(chromosomes)], probes),
            "position": gaps.cumsum(axis=1).ravel().astype(int) + 1,
        }
    )


def correlated(draws: Floats, correlation: float) -> Floats:
    """Independent draws to a series of the same variance, with this correlation of neighbours."""
    return np.asarray(lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], draws))


def slide_table(ids: pl.Series, ratios: Floats, rng: np.random.Generator) -> pl.DataFrame:
    """A spot table with these log2 ratios of red over green, printed in random order."""
    green = 2 ** rng.normal(11, 1, len(ids))
    places = rng.permutation(len(ids))
    return pl.DataFrame(
        {
            "row": places // _COLUMNS + 1,
            "column": places % _COLUMNS + 1,
            "id": ids,
            "red": (1.3 * green * 2**ratios).round(1),
            "green": green.round(1),
        }
    ).sort("row", "column")


def project(
    assay: str, probes: pl.DataFrame, slides: list[pl.DataFrame], sample: str, reference: str
) -> dict[str, pl.DataFrame | str]:
    """The files of a pair of slides, of which the second has its dyes swapped."""
    names = ["forward", "swapped"]
    files = [f"slides/{name}.tsv" for name in names]
    sheet = {"slide": names, "file": files, "cy3": [reference, sample], "cy5": [sample, reference]}
    return {
        "config/config.yaml": (
            f"note: These slides are simulated.\nassay: {assay}\nsamples: config/samples.tsv\n"
            f"tables: {{red: red, green: green}}\n{assay}:\n  positions: positions.tsv\n"
        ),
        "config/samples.tsv": pl.DataFrame(sheet),
        "positions.tsv": probes,
        **dict(zip(files, slides, strict=True)),
    }
