"""One simulated slide: its scan, its layout and the truth about every spot."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from spotwise.errors import SpotwiseError
from spotwise.model import MAX_PIXELS, MAX_SPOTS, Floats, Layout, Scan
from spotwise.simulate.deposits import deposits, join
from spotwise.simulate.dirt import make_dirt
from spotwise.simulate.printing import (
    first_replicate,
    from_start,
    make_layout,
    name_spots,
    place_spots,
    positions,
    present,
)
from spotwise.simulate.scanner import make_backgrounds, noise_variance, scan_slide
from spotwise.simulate.spec import CONDITIONS, SlideSpec

__all__ = [
    "CONDITIONS",
    "VISIBLE_SNR",
    "SimulatedSlide",
    "SlideSpec",
    "simulate_print",
    "simulate_slide",
]

VISIBLE_SNR = 5.0
"""A spot is visible if, in every channel, its signal is this many times the noise of a mean of
as many background pixels as it covers."""
_JPEG_LEVELS = 4
"""Grey levels by which a spot must stand out to survive compression."""


@dataclass(frozen=True)
class SimulatedSlide:
    scan: Scan
    layout: Layout
    truth: pl.DataFrame
    """A row a position, in order: `block row column array`; `x y` (midway between the dyes) and
    `diameter`; for each channel `C` (the spot's light over its area, before any clipping) and
    `C_background` (smooth, without dirt); with red and green `log2_ratio`, null where there is no
    signal; `printed` and `visible`."""


def simulate_slide(
    spec: SlideSpec,
    seed: int = 0,
    *,
    probes: pl.DataFrame | None = None,
    print_seed: int | None = None,
) -> SimulatedSlide:
    """Print, hybridise and scan a slide. The same arguments give the same pixels.

    Parameters
    ----------
    spec
        What the slide is like.
    seed
        Of everything that is left to chance.
    probes
        Replaces the random content. It has a row a position, in block, row, column order, with
        `id name kind` and an intensity for each channel.
    print_seed
        Slides with the same one share their layout, block places, distortion and abundances.
    """
    if spec.spots > MAX_SPOTS:
        raise SpotwiseError(f"a slide holds at most {MAX_SPOTS:,} spots, not {spec.spots:,}")
    # A stream for each step, so that two conditions with one seed differ only where they must.
    streams = np.random.default_rng(seed).spawn(7)
    naming, placing, binding, shaping, soiling, glowing, scanning = streams
    printer = placing
    if print_seed is not None:
        naming, printer, binding = np.random.default_rng([print_seed, 1]).spawn(3)
    if probes is None:
        probes, printed = name_spots(spec, naming)
        amounts = _hybridise(spec, probes, binding)
    else:
        printed = (probes["kind"] != "empty").to_numpy()
        amounts = probes.select(spec.channel_names).to_numpy()
    placement = place_spots(spec, placing, printer)
    if (pixels := spec.channels * placement.shape[0] * placement.shape[1]) > MAX_PIXELS:
        raise SpotwiseError(f"a scan holds at most {MAX_PIXELS:,} pixels, not {pixels:,}")
    x, y = placement.x, placement.y
    dirt, kept = make_dirt(spec, placement, soiling)
    backgrounds = make_backgrounds(spec, glowing)
    bare = np.column_stack([background.at(x, y) for background in backgrounds])
    amounts = amounts * (kept * printed)[:, None]
    if spec.dark:
        # A stain cannot absorb more light than there is.
        amounts = -0.7 * bare * np.expm1(-amounts / (0.7 * bare))

    diameter = _diameters(spec, shaping)
    hole = (shaping.random(spec.spots) < spec.doughnuts) * shaping.uniform(0.6, 1, spec.spots)
    dye = join(
        [deposits(x, y, diameter, amounts, shaping, ellipticity=spec.ellipticity, hole=hole), *dirt]
    )
    scan = scan_slide(spec, placement, dye, backgrounds, scanning)

    area = np.pi / 4 * diameter[:, None] ** 2
    # Blotches are as wide as a spot, so a mean over the spot does not lessen them.
    noise = np.sqrt(noise_variance(spec, bare) / area + (spec.blotches * bare) ** 2)
    clipped = np.maximum(bare - 65535 if spec.dark else spec.black_level - bare, 0)
    least = np.maximum(VISIBLE_SNR * noise, _JPEG_LEVELS / spec.unit if spec.jpeg_quality else 0)
    visible = np.all(amounts - clipped >= least, axis=1)
    names = spec.channel_names
    truth = positions(spec).with_columns(
        (1 + (pl.col("block") - 1) // (spec.block_rows * spec.block_columns)).alias("array"),
        x=x,
        y=y,
        diameter=diameter,
        **{name: amounts[:, n] * spec.unit for n, name in enumerate(names)},
    )
    if spec.channels > 1:
        truth = truth.with_columns(
            log2_ratio=(pl.col("red") / pl.col("green")).log(2).fill_nan(None)
        )
    truth = truth.with_columns(
        **{f"{name}_background": bare[:, n] * spec.unit for n, name in enumerate(names)},
        printed=printed,
        visible=visible,
    )
    return SimulatedSlide(scan, make_layout(spec, probes), truth)


def simulate_print(spec: SlideSpec, slides: int, seed: int = 0) -> list[SimulatedSlide]:
    """Slides of one print run, from the clearest to the faintest.

    They share their layout, block places, distortion and abundances. Each has its own tilt,
    margins, spot shapes, dirt and noise.

    Parameters
    ----------
    spec
        The first slide. The others are up to 30 times fainter, in equal ratios.
    slides
        How many.
    seed
        Of everything that is left to chance.
    """
    rng = np.random.default_rng(seed)
    return [
        simulate_slide(
            replace(spec, brightness=brightness, rotation=rng.normal(spec.rotation, 0.6)),
            int(rng.integers(2**32)),
            print_seed=seed,
        )
        for brightness in np.geomspace(spec.brightness, spec.brightness / 30, slides)
    ]


def _hybridise(spec: SlideSpec, probes: pl.DataFrame, rng: np.random.Generator) -> Floats:
    """(spots, channels) intensities: a log-normal abundance, and each dye's departure from it."""
    abundance = spec.brightness * rng.lognormal(0, spec.brightness_spread, spec.spots)
    abundance[rng.random(spec.spots) < spec.blank] = 0
    first = first_replicate(spec)
    abundance = abundance[first]
    _, row, column = positions(spec).to_numpy().T
    abundance /= np.geomspace(1, spec.fading, spec.rows)[row - 1]
    abundance[np.isin(row, from_start(spec.blank_rows, spec.rows))] = 0
    abundance[np.isin(column, from_start(spec.blank_columns, spec.columns))] = 0
    abundance[spec.chequerboard & ((row + column) % 2 == 1)] = 0
    control = (probes["kind"] == "control").to_numpy()
    abundance[control] = 8 * spec.brightness * rng.lognormal(0, 0.2, control.sum())
    departure = rng.normal(0, spec.log2_ratio_sd / np.sqrt(2), (spec.spots, spec.channels))
    return np.asarray(abundance[:, None] * np.exp2(departure[first] * ~control[:, None]))


def _diameters(spec: SlideSpec, rng: np.random.Generator) -> Floats:
    """Each block has its own pin, and a fifth of the variance is between pins."""
    pins = rng.standard_normal((spec.blocks, 1))
    drops = rng.standard_normal((spec.blocks, spec.rows * spec.columns))
    deviation = np.ravel(np.sqrt(0.2) * pins + np.sqrt(0.8) * drops)[present(spec)].clip(-2.5, 2.5)
    return np.asarray(spec.diameter * np.exp(spec.diameter_spread * deviation))
