"""Log ratios in order along a genome, for copy number and ChIP-chip.

Positions are bases from 1, with the end included.
"""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from spotwise.errors import SpotwiseError
from spotwise.model import POSITION, Floats, Integers, Slide

log = logging.getLogger(__name__)

LOCUS = ("chromosome", "start", "end")
MIN_PROBES = 20
"""With fewer, the noise cannot be told."""

_OUTLIER = 2.5
"""Standard deviations from its neighbours' median at which a probe is held."""
_FAULTY = 3.5
"""Beyond this it fades to that median, or probes that cross-hybridise would skew the noise."""
_REFERENCE = re.compile(
    r"(?<![a-z])(ref|reference|pool|control|ctrl|normal|blood|germline|wt|wild.?type"
    r"|input|total|wce|genomic|gdna|mock|igg)(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Profile:
    """One slide, or one column of a table."""

    name: str
    sample: str
    probes: pl.DataFrame
    """`id chromosome start end log2_ratio`, in order along the genome, with no value missing."""


def chromosome_key(name: str) -> str:
    """What two spellings of a chromosome share: `chr01` is `1`, and `chrM` is `MT`."""
    key = re.sub(r"^(CHR(OM(OSOME)?)?[ _]?)?0*(?=.)|\.0$", "", name.upper())
    return "MT" if key == "M" else key


def locate(spots: pl.DataFrame, loci: pl.DataFrame) -> pl.DataFrame:
    """Give each spot its locus, or nulls: by its place on the slide, its id or its name."""
    if all(name in spots and name in loci for name in POSITION):
        placed = _joined(spots, loci, list(POSITION))
        # A layout may count rows and columns in another way than the scanner's table.
        if "id" not in loci or np.mean(_agree(spots, loci)) > 0.9:
            return placed
    if "id" not in loci:
        raise SpotwiseError("the positions are by block, row and column; a matrix needs them by id")
    tries = (
        _joined(spots, loci.rename({"id": key}), [key]) for key in ("id", "name") if key in spots
    )
    return max(tries, key=lambda tried: tried["start"].count())


def make_profile(name: str, sample: str, spots: pl.DataFrame) -> Profile:
    """Order located spots, and take the median of a probe's replicate spots."""
    probes = spots.select("id", *LOCUS, "log2_ratio").drop_nulls(["start", "log2_ratio"])
    if probes["start"].n_unique() < len(probes):
        probes = _merged(probes, pl.col("log2_ratio").median())
    if len(probes) < MIN_PROBES:
        raise SpotwiseError(
            f"{name} has {len(probes)} probes with both a ratio and a position, and it takes "
            f"{MIN_PROBES}; check that the positions are this array's, with the same probe ids"
        )
    return Profile(name, sample, _ordered(probes))


def average(profiles: Sequence[Profile]) -> Profile:
    """Replicates as one profile. Each is centred first, as some lack probes that others have."""
    if len(profiles) == 1:
        return Profile(profiles[0].sample, profiles[0].sample, profiles[0].probes)
    ratio = pl.col("log2_ratio")
    spots = pl.concat(one.probes.with_columns(ratio - ratio.median()) for one in profiles)
    return Profile(profiles[0].sample, profiles[0].sample, _ordered(_merged(spots, ratio.mean())))


def by_sample(profiles: Sequence[Profile]) -> list[list[Profile]]:
    samples = dict.fromkeys(profile.sample for profile in profiles)
    return [[one for one in profiles if one.sample == sample] for sample in samples]


def orient(slides: Sequence[Slide], reference: str | None) -> list[tuple[str, int]]:
    """Each slide's sample, and the sign that turns red over green into sample over reference.

    Each sample may have a reference of its own, such as the patient's normal DNA or the input.
    """
    pairs = [{slide.cy3, slide.cy5} for slide in slides]
    if reference and not any(reference in pair for pair in pairs):
        raise SpotwiseError(f"the reference `{reference}` is on no slide; check cy3 and cy5")
    oriented = []
    for slide in slides:
        if slide.cy3 == slide.cy5:
            log.info("%s: red is taken for the sample, and green for its reference.", slide.name)
            oriented.append((slide.cy5 or slide.name, 1))
            continue
        if not (slide.cy3 and slide.cy5):
            raise SpotwiseError(f"slide {slide.name} needs its samples in both cy3 and cy5")
        dyed = (slide.cy3, slide.cy5)
        guesses = (
            [name for name in dyed if name == reference],
            [name for name in dyed if _REFERENCE.search(name)],
            [name for name in dyed if all(name in pair for pair in pairs)],
        )
        base = next((names[0] for names in guesses if len(names) == 1), None)
        if base is None:
            raise SpotwiseError(
                f"slide {slide.name}: nothing says whether `{slide.cy3}` or `{slide.cy5}` is the "
                "reference; set `reference`, or put `normal` or `input` in its name"
            )
        oriented.append((slide.cy5, 1) if base == slide.cy3 else (slide.cy3, -1))
        log.info("%s: ratios are `%s` over `%s`.", slide.name, oriented[-1][0], base)
    return oriented


def chromosome_numbers(probes: pl.DataFrame) -> Integers:
    return probes["chromosome"].rle_id().to_numpy().astype(np.int64)


def probe_noise(values: Floats) -> float:
    """The SD of a probe, from the steps between neighbours, which real changes hardly touch."""
    steps = np.abs(np.diff(values))
    return float(np.median(steps) / 0.9539 or steps.mean() / 1.128) + 1e-6


def hold_outliers(values: Floats, stretches: Integers, shortest: int) -> Floats:
    """Pull in runs of under `shortest` odd probes. Neighbours share a number in `stretches`."""
    if shortest == 1:
        return values
    width, sizes = 2 * shortest - 1, np.bincount(stretches)
    ends = np.cumsum(sizes)
    size, end = sizes[stretches], ends[stretches]
    first = np.maximum(np.minimum(np.arange(len(values)) - shortest + 1, end - width), end - size)
    padded = np.concatenate([values, np.zeros(width)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, width)[first]
    short = np.flatnonzero(size < width)
    windows[short] = np.where(np.arange(width) < size[short, None], windows[short], np.nan)
    medians = np.sort(windows, axis=1)[:, shortest - 1]
    medians[short] = np.nanmedian(windows[short], axis=1)
    noise = probe_noise(values)
    strays = (values - medians) / noise
    kept = np.clip(_FAULTY + _OUTLIER - np.abs(strays), 0, _OUTLIER)
    return np.asarray(medians + noise * np.clip(strays, -kept, kept))


def _agree(spots: pl.DataFrame, loci: pl.DataFrame) -> Floats:
    both = spots.join(loci.drop_nulls("start"), POSITION, suffix="_there")
    same = (both["id_there"] == both["id"]) | (both["id_there"] == both["name"])
    return np.append(same.fill_null(False).to_numpy(), 0.5)


def _joined(spots: pl.DataFrame, loci: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """A probe that is listed at several loci measures none of them."""
    known = loci.select(*keys, *LOCUS).drop_nulls().unique().unique(keys, keep="none")
    return spots.join(known, keys, "left", maintain_order="left")


def _merged(probes: pl.DataFrame, ratio: pl.Expr) -> pl.DataFrame:
    return probes.group_by("id", *LOCUS, maintain_order=True).agg(ratio)


def _ordered(probes: pl.DataFrame) -> pl.DataFrame:
    """Chromosomes by number, then by name, each under its first spelling."""
    keys = {name: chromosome_key(name) for name in probes["chromosome"].unique(maintain_order=True)}
    order = sorted({*keys.values()}, key=lambda k: (not k.isdecimal(), len(k) * k.isdecimal(), k))
    places = {key: place for place, key in enumerate(order)}
    spellings = {key: name.removesuffix(".0") for name, key in reversed(keys.items())}
    rank = probes["chromosome"].replace_strict({name: places[key] for name, key in keys.items()})
    spelled = pl.Series([spellings[key] for key in order]).gather(rank)
    ranked = probes.with_columns(chromosome=spelled, rank=rank)
    return ranked.sort("rank", "start", maintain_order=True).drop("rank")
