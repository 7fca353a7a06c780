"""Copy number calling: segments to gains, losses and numbers of copies."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from spotwise.assays.copy_number.segmentation import find_breaks
from spotwise.assays.copy_number.settings import CopyNumberSettings
from spotwise.assays.genome.profiles import (
    LOCUS,
    MIN_PROBES,
    Profile,
    average,
    by_sample,
    chromosome_key,
    chromosome_numbers,
    hold_outliers,
    probe_noise,
)

log = logging.getLogger(__name__)

_MIN_STEP = 0.75
"""Of `min_change`: the least step between segments. A change of just that size must survive."""
_CERTAIN = 3
"""Standard errors from 0 that a call needs: a chromosome of few probes is a segment untested."""
_SAME_LEVEL = 0.1
"""In log2: segments this close are at one level."""
_NONE_LEFT = 0.7
"""Copies below which none is left: other DNA still binds to a deleted probe."""
_MAX_DISCORD = 0.02
"""The share of the probes in segments on which replicates may differ."""


@dataclass(frozen=True)
class CopyNumbers:
    segments: pl.DataFrame
    """`sample chromosome start end probes log2_ratio call copy_number`; `call` is `gain`, `loss`
    or `normal`."""
    probes: pl.DataFrame
    """`sample id chromosome start end log2_ratio`, centred like the segments."""


def call_copy_numbers(profiles: Sequence[Profile], settings: CopyNumberSettings) -> CopyNumbers:
    """Segment each sample. Its slides are averaged, unless they show different genomes."""
    segments, probes = [], []
    for replicates in by_sample(profiles):
        for profile in _pooled(replicates, settings):
            found = _segments(profile.probes, settings)
            level = _baseline(profile.name, found)
            centred = (pl.lit(profile.name).alias("sample"), pl.all().exclude("log2_ratio"))
            ratio = pl.col("log2_ratio") - level
            noise = probe_noise(profile.probes["log2_ratio"].to_numpy())
            calls = _calls(found.select(*centred, ratio), noise, settings.min_change)
            segments.append(_counted(calls, settings))
            probes.append(profile.probes.select(*centred, ratio))
            log.info(
                "%s: %d probes with an SD of %.2f; %d segments, with %d gains and %d losses.",
                *(profile.name, len(profile.probes), noise, len(calls)),
                *((segments[-1]["call"] == call).sum() for call in ("gain", "loss")),
            )
    return CopyNumbers(pl.concat(segments), pl.concat(probes))


def _segments(probes: pl.DataFrame, settings: CopyNumberSettings) -> pl.DataFrame:
    chromosomes = chromosome_numbers(probes)
    values = hold_outliers(probes["log2_ratio"].to_numpy(), chromosomes, settings.min_probes)
    breaks = find_breaks(values, chromosomes, settings.min_probes, _MIN_STEP * settings.min_change)
    firsts, counts = breaks[:-1], np.diff(breaks)
    segments = probes[firsts].select(
        "chromosome",
        "start",
        end=np.maximum.reduceat(probes["end"].to_numpy(), firsts),
        probes=counts,
        log2_ratio=np.add.reduceat(values, firsts) / counts,
    )
    # Clones overlap, and segments must not.
    following = pl.col("start").shift(-1).over("chromosome")
    return segments.with_columns(end=pl.min_horizontal("end", following - 1).clip(pl.col("start")))


def _pooled(replicates: list[Profile], settings: CopyNumberSettings) -> list[Profile]:
    """Where replicates agree, their difference is flat."""
    first, *others = replicates
    for other in others:
        both = first.probes.join(
            other.probes, ["id", *LOCUS], nulls_equal=True, maintain_order="left"
        )
        if len(both) < MIN_PROBES:
            continue
        ratios = [both[name] - both[name].median() for name in ("log2_ratio", "log2_ratio_right")]
        difference = _segments(both.with_columns(log2_ratio=ratios[0] - ratios[1]), settings)
        apart = difference.filter(pl.col("log2_ratio").abs() >= 1.5 * settings.min_change)
        if apart["probes"].sum() > _MAX_DISCORD * len(both):
            log.warning(
                "Slides %s and %s are both of `%s` but show different gains and losses, so each "
                "slide is reported on its own. Check their samples and dyes in the sample sheet.",
                *(first.name, other.name, first.sample),
            )
            return [replace(one, sample=one.name) for one in replicates]
    return [average(replicates)]


def _baseline(name: str, segments: pl.DataFrame) -> float:
    """The level of most of the genome's length: arrays crowd their probes where changes are."""
    sexless = segments.filter(~pl.col("chromosome").is_in(list(_sex_chromosomes(segments))))
    segments = sexless if len(sexless) else segments
    levels = segments["log2_ratio"].to_numpy()
    lengths = (segments["end"] - segments["start"] + 1).to_numpy()
    tried = np.quantile(levels, np.linspace(0, 1, 101), weights=lengths, method="inverted_cdf")
    nearness = lengths * np.exp(-0.5 * ((tried[:, None] - levels) / _SAME_LEVEL) ** 2)
    level = np.average(levels, weights=nearness[nearness.sum(axis=1).argmax()])
    share = np.average(np.abs(levels - level) < 2 * _SAME_LEVEL, weights=lengths)
    if share < 0.6:
        log.warning(
            "%s: only %.0f%% of the genome is at its commonest level. Gains, losses and copy "
            "numbers are relative to that level, which need not be the normal one.",
            *(name, 100 * share),
        )
    return float(level)


def _sex_chromosomes(segments: pl.DataFrame) -> dict[str, str]:
    """`X` or `Y` by name. Human arrays often number them 23 and 24."""
    keys = {name: chromosome_key(name) for name in segments["chromosome"].unique()}
    numbered = not {"X", "Y", "25"} & {*keys.values()}
    # Among Roman numerals, as in yeast, X is ten.
    letters = {} if "IX" in keys.values() else {"X": "X", "Y": "Y"}
    sexes = {"23": "X", "24": "Y"} if numbered else letters
    return {name: sexes[key] for name, key in keys.items() if key in sexes}


def _calls(segments: pl.DataFrame, noise: float, min_change: float) -> pl.DataFrame:
    """Normal neighbours become one segment: what divided them was too small to call."""
    ratio, probes, call = pl.col("log2_ratio"), pl.col("probes"), pl.col("call")
    changed = ratio.abs() >= pl.max_horizontal(min_change, _CERTAIN * noise / probes.sqrt())
    side = pl.when(ratio > 0).then(pl.lit("gain")).otherwise(pl.lit("loss"))
    number = pl.struct("chromosome", pl.when(changed).then(pl.int_range(pl.len()))).rle_id()
    return (
        segments.with_columns(call=pl.when(changed).then(side).otherwise(pl.lit("normal")))
        .group_by(number.alias("number"), maintain_order=True)
        .agg(
            pl.first("sample", "chromosome", "start"),
            pl.last("end"),
            probes.sum(),
            (ratio * probes).sum() / probes.sum(),
            call.first(),
        )
        .drop("number")
    )


def _counted(segments: pl.DataFrame, settings: CopyNumberSettings) -> pl.DataFrame:
    ratio, ploidy, purity = pl.col("log2_ratio"), settings.ploidy, settings.purity
    shares = {"female": {"X": 1.0}, "male": {"X": 0.5, "Y": 0.5}, None: {}}[settings.reference_sex]
    sexes = {name: shares.get(sex) for name, sex in _sex_chromosomes(segments).items()}
    share = pl.col("chromosome").replace_strict(sexes, default=1.0, return_dtype=pl.Float64)
    level = ploidy * share
    copies = level * (1 + (2**ratio - 1) / purity)
    whole = pl.when(copies < _NONE_LEFT).then(0).otherwise(copies.round())
    gain, loss = pl.col("call") == "gain", pl.col("call") == "loss"
    number = (
        pl.when(gain)
        .then(whole.clip(level.floor() + 1))
        .when(loss)
        .then(whole.clip(0, level.ceil() - 1))
        .otherwise(level.ceil())
    )
    return segments.with_columns(copy_number=number.cast(pl.Int64, strict=False))
