"""Protein arrays with planted hits, and lysate arrays with known levels."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from spotwise.assays.simulations import Files

DILUTIONS = (1, 2, 4, 8, 16)
_FULL_SCALE = 65535
_CONFIG = """\
# Simulated protein arrays, each probed with one serum. The planted hits are under truth/.
assay: protein
tables:
  signal: foreground
  signal_background: background
"""


@dataclass(frozen=True)
class ScreenSpec:
    proteins: int = 600
    replicates: int = 2
    hits: float = 0.05
    """The share of the proteins that read 3 to 60 times what an unbound one does."""
    negatives: int = 64
    """Spots."""
    unbound: float = 200
    stickiness: float = 0.2
    """How much unbound proteins differ, as the SD of a natural log."""
    spot_noise: float = 0.15
    added_noise: float = 30
    specks: float = 0.01
    """The share of the spots under bright dust."""
    buffer: bool = False
    """The negative controls are buffer, with no stickiness of their own."""


@dataclass(frozen=True)
class LysateSpec:
    samples: int = 96
    middle: float = 0
    """Doublings from the curve's midpoint to the typical neat sample."""
    spread: float = 1.2
    slope: float = 0.7
    height: float = 30_000
    spot_noise: float = 0.08
    added_noise: float = 150
    specks: float = 0.01
    logistic: bool = True
    """Or else an exponential approach to the top, which the fitted curve cannot follow."""


def simulate_screen(spec: ScreenSpec, seed: int) -> tuple[pl.DataFrame, list[str]]:
    """A spot table, and the ids of its hits."""
    rng = np.random.default_rng(seed)
    controls = spec.negatives // spec.replicates
    negative = "Buffer" if spec.buffer else "Negative control"
    ids = [f"P{n + 1:05}" for n in range(spec.proteins)]
    ids += [f"{negative} {n + 1}" for n in range(controls)]
    protein = np.arange(len(ids)) < spec.proteins
    hit = protein & (rng.random(len(ids)) < spec.hits)
    sticky = rng.normal(0, spec.stickiness, len(ids)) * (protein | (not spec.buffer))
    levels = spec.unbound * np.exp(sticky + hit * rng.uniform(np.log(3), np.log(60), len(ids)))
    order = np.repeat(np.random.default_rng(0).permutation(len(ids)), spec.replicates)
    spots = _measured(levels[order], spec, 16, rng).with_columns(
        id=np.array(ids)[order],
        kind=np.where(protein, "gene", "empty" if spec.buffer else "control")[order],
    )
    return spots, np.array(ids)[hit].tolist()


def simulate_lysates(spec: LysateSpec, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A spot table with a row of `DILUTIONS` for each sample, and `sample log2_level`."""
    rng = np.random.default_rng(seed)
    levels = rng.normal(spec.middle, spec.spread, spec.samples)
    amounts = np.exp(spec.slope * (levels[:, None] - np.log2(DILUTIONS))).ravel()
    shares = amounts / (1 + amounts) if spec.logistic else -np.expm1(-amounts)
    names = [f"S{n + 1:03}" for n in range(spec.samples)]
    spots = _measured(300 + spec.height * shares, spec, len(DILUTIONS), rng)
    spots = spots.with_columns(id=np.repeat(names, len(DILUTIONS)), kind=pl.lit("gene"))
    return spots, pl.DataFrame({"sample": names, "log2_level": levels - np.median(levels)})


def simulate_project(seed: int) -> Files:
    files: dict[str, pl.DataFrame | str] = {"config/config.yaml": _CONFIG}
    slides, truth = ["serum1", "serum2"], []
    for n, slide in enumerate(slides):
        spots, hits = simulate_screen(ScreenSpec(), 2 * seed + n)
        files[f"tables/{slide}.tsv"] = spots.select(
            *("block", "row", "column", "id"), foreground=pl.col("signal") + 100, background=100
        )
        truth += [{"slide": slide, "protein": protein} for protein in hits]
    sheet = pl.DataFrame({"slide": slides, "file": [f"tables/{slide}.tsv" for slide in slides]})
    return files | {"config/samples.tsv": sheet, "truth/hits.tsv": pl.DataFrame(truth)}


def _measured(
    levels: np.ndarray, spec: ScreenSpec | LysateSpec, columns: int, rng: np.random.Generator
) -> pl.DataFrame:
    count = len(levels)
    signals = levels * rng.lognormal(0, spec.spot_noise, count)
    signals += rng.normal(0, spec.added_noise, count)
    signals += (rng.random(count) < spec.specks) * rng.uniform(1000, 20_000, count)
    rows, column = np.divmod(np.arange(count), columns)
    return pl.DataFrame(
        {
            "block": rows // 12 + 1,
            "row": rows % 12 + 1,
            "column": column + 1,
            "signal": signals.clip(max=_FULL_SCALE).round(),
            "flags": np.where(signals >= _FULL_SCALE, "saturated", ""),
        }
    )
