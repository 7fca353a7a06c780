"""A simulated time course against a pooled reference, with modules of genes planted in it."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from spotwise.model import Floats
from spotwise.simulate.slide import SimulatedSlide, simulate_slide
from spotwise.simulate.spec import SlideSpec

REFERENCE = "pool"
SAMPLES = tuple(f"t{minutes:03}" for minutes in (0, 15, 30, 45, 60, 90, 120, 180))
SWAPPED = ("t030", "t120")
"""These are also hybridised with the dyes the other way round."""

_PROFILES = np.array(
    [
        [0.0, 1.8, 2.3, 1.2, 0.3, 0.0, 0.0, 0.0],  # an early pulse
        [0.0, 0.0, 0.2, 1.2, 2.3, 2.0, 0.6, -0.2],  # a late pulse
        [0.0, 0.0, 0.0, 0.1, 0.4, 1.2, 2.2, 2.6],  # a rise
        [0.0, 1.3, -0.3, -1.2, 0.9, 1.2, -1.1, 0.2],  # a cycle
        [0.0, -1.2, -2.2, -2.0, -1.1, -0.3, 0.0, 0.0],  # a dip
        [0.0, -0.4, -0.8, -1.2, -1.7, -2.0, -2.2, -2.3],  # a fall
    ]
)
_BIOLOGICAL_SD = 0.12
"""Of log2 expression, for every gene in every sample."""
_CONTROLS_PER_BLOCK = 2

SLIDE = SlideSpec(
    block_rows=4,
    block_columns=2,
    rows=14,
    columns=14,
    pitch_x=10.0,
    pitch_y=10.0,
    diameter=6.2,
    diameter_spread=0.12,
    block_gap=1.7,
    margin=3.0,
    displacement=0.3,
    brightness=2500.0,
    brightness_spread=0.8,
    background=300.0,
    gain=12.0,
    dust=0.03,
)


@dataclass(frozen=True)
class SimulatedExperiment:
    samples: pl.DataFrame
    """`slide cy3 cy5`."""
    slides: tuple[SimulatedSlide, ...]
    """One for each row of `samples`. They share a layout."""
    genes: pl.DataFrame
    """`gene name module`. Modules count from 1, and 0 is in none."""
    modules: pl.DataFrame
    """`module term name genes`."""
    expression: pl.DataFrame
    """`gene`, then the true log2 of each sample over the reference."""


def simulate_experiment(genes: pl.DataFrame, seed: int = 0) -> SimulatedExperiment:
    """Simulate every slide. `genes` has `gene name term term_name`, and the genes that share a
    term form a module; it is null for the others. Each gene is printed twice."""
    rng = np.random.default_rng(seed)
    modules = (
        genes.drop_nulls("term")
        .group_by("term", name="term_name")
        .len("genes")
        .sort("term")
        .with_row_index("module", 1)
    )
    if modules.height > len(_PROFILES):
        raise ValueError(f"there are {len(_PROFILES)} time profiles for {modules.height} modules")
    genes = genes.join(modules.select("term", "module"), "term", "left", maintain_order="left")
    genes = genes.select("gene", "name", pl.col("module").fill_null(0))
    log2_ratios = _expression(genes["module"], rng)
    probes = _print_run(genes, rng)
    # The probes after the genes are a control, equal in all samples, and an empty position.
    abundance = SLIDE.brightness * rng.lognormal(0, SLIDE.brightness_spread, genes.height)
    abundance = np.append(abundance, [4 * SLIDE.brightness, 1])[probes["index"]]
    by_spot = np.pad(log2_ratios, ((0, 2), (0, 0)))[probes["index"]]
    levels = dict(zip(SAMPLES, abundance * np.exp2(by_spot.T), strict=True))
    levels[REFERENCE] = abundance

    design = [(sample, REFERENCE, sample) for sample in SAMPLES]
    design += [(f"{sample}_swap", sample, REFERENCE) for sample in SWAPPED]
    ratios = pl.DataFrame(log2_ratios, SAMPLES, orient="row")
    return SimulatedExperiment(
        samples=pl.DataFrame(design, ["slide", "cy3", "cy5"], orient="row"),
        slides=tuple(_hybridise(probes, levels[cy5], levels[cy3], rng) for _, cy3, cy5 in design),
        genes=genes,
        modules=modules,
        expression=genes.select("gene").hstack(ratios),
    )


def _expression(module: pl.Series, rng: np.random.Generator) -> Floats:
    """(genes, samples) log2 ratios to an equal mixture of the samples."""
    profiles = np.pad(_PROFILES, ((1, 0), (0, 0)))[module]
    log2 = profiles * rng.uniform(0.7, 1.3, (len(module), 1))
    log2 += rng.normal(0, _BIOLOGICAL_SD, log2.shape)
    return np.asarray(log2 - np.log2(np.exp2(log2).mean(axis=1, keepdims=True)))


def _print_run(genes: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """`index id name kind` by position. The slide's lower half repeats the genes in a new order;
    each block starts with controls and ends with what is left empty."""
    blocks = SLIDE.blocks // 2
    room = SLIDE.rows * SLIDE.columns - _CONTROLS_PER_BLOCK
    if genes.height > blocks * room:
        raise ValueError(f"the slide holds {blocks * room} genes, not {genes.height}")
    control, empty = genes.height, genes.height + 1
    index = np.full((SLIDE.blocks, SLIDE.rows * SLIDE.columns), empty)
    index[:, :_CONTROLS_PER_BLOCK] = control
    shares = [part for _ in range(2) for part in np.array_split(rng.permutation(control), blocks)]
    for block, share in zip(index, shares, strict=True):
        block[_CONTROLS_PER_BLOCK : _CONTROLS_PER_BLOCK + share.size] = share
    names = ["CONTROL", "EMPTY"]
    others = pl.DataFrame({"id": names, "name": names, "kind": ["control", "empty"]})
    catalogue = pl.concat([genes.select(id="gene", name="name", kind=pl.lit("gene")), others])
    return catalogue.with_row_index()[index.ravel()]


def _hybridise(
    probes: pl.DataFrame, red: Floats, green: Floats, rng: np.random.Generator
) -> SimulatedSlide:
    """One slide, with its own mounting, gain and dye bias."""
    spotted = rng.lognormal(rng.normal(0, 0.15), 0.25, probes.height)
    strength = np.log2(spotted * np.sqrt(red * green) / SLIDE.brightness)
    # The banana of an MA plot: red falls short in faint spots.
    bias = rng.normal(-0.2, 0.2) - rng.uniform(0.6, 1.2) / (1 + np.exp(1.2 * strength))
    bias += np.repeat(rng.normal(0, 0.05, SLIDE.blocks), SLIDE.rows * SLIDE.columns)
    bias += rng.normal(0, 0.06, probes.height)
    spec = replace(
        SLIDE,
        rotation=rng.normal(0, 0.6),
        dye_shift_x=rng.normal(0, 0.4),
        dye_shift_y=rng.normal(0, 0.4),
        scratches=float(rng.random() < 0.3) / SLIDE.spots,
        smears=float(rng.random() < 0.3) / SLIDE.spots,
    )
    dyes = {"red": red * spotted * np.exp2(bias / 2), "green": green * spotted / np.exp2(bias / 2)}
    return simulate_slide(spec, int(rng.integers(2**32)), probes=probes.with_columns(**dyes))
