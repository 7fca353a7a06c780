"""Reverse-phase arrays: each slide's dilution series to one level a sample."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import bdtr

from spotwise.assays.protein.curve import fit_curve
from spotwise.assays.protein.settings import ProteinSettings
from spotwise.assays.protein.spots import by_channel
from spotwise.errors import SpotwiseError, unused_setting
from spotwise.model import POSITION
from spotwise.settings.patterns import matching

log = logging.getLogger(__name__)

_CHANCE = 0.01
_MIN_SERIES = 7
"""With fewer, not even all of them falling is beyond `_CHANCE`."""


@dataclass(frozen=True)
class Lysates:
    levels: pl.DataFrame
    """`antibody sample log2_level se spots flags`, against the antibody's median sample."""
    spots: pl.DataFrame
    """`antibody block row column sample dilution log2_amount signal fitted`."""

    @property
    def matrix(self) -> pl.DataFrame:
        """`gene`, which is the antibody, then a column a sample."""
        levels = self.levels.rename({"antibody": "gene"})
        return levels.pivot("sample", index="gene", values="log2_level")

    @property
    def summary(self) -> pl.DataFrame:
        return self.levels.group_by("antibody", maintain_order=True).agg(
            samples=pl.count("log2_level"),
            below_range=(pl.col("flags") == "below_range").sum(),
            above_range=(pl.col("flags") == "above_range").sum(),
            median_se=pl.median("se"),
            sd_of_levels=pl.std("log2_level"),
        )


def reduce_series(
    slides: Mapping[str, pl.DataFrame], series: pl.DataFrame | None, settings: ProteinSettings
) -> Lysates:
    """A slide is an antibody. `series` gives spots, by position or id, `sample dilution`."""
    for key in settings.hit_settings if series is not None else ():
        unused_setting(f"`{key}` is for hits, not for `series`; remove it")
    if series is not None and settings.dilutions:
        raise SpotwiseError("give `dilutions` or `series`, but not both")
    fits, flat = [], []
    for slide, spots in slides.items():
        channels = by_channel(spots)
        for channel, measured in channels.items():
            antibody = slide if len(channels) == 1 else f"{slide} {channel}"
            try:
                placed = _placed(measured, series, settings.factors)
                if _responds(placed):
                    fits.append(_fit(placed.with_columns(antibody=pl.lit(antibody))))
                else:
                    flat.append(antibody)
            except SpotwiseError as error:
                raise SpotwiseError(f"slide {antibody}: {error}") from None
    if flat:
        problem = f"on {', '.join(flat)}, the signal does not fall with dilution"
        if not fits:
            raise SpotwiseError(f"{problem}; check the dilutions against the layout")
        log.warning("No levels %s: the antibody failed, or the layout is wrong.", problem)
    levels = _loaded(pl.concat(fit.levels for fit in fits), settings.loading)
    log.info(
        "Levels of %d antibodies in %d samples, %s for loading; %d are out of range.",
        *(len(fits), levels["sample"].n_unique()),
        "corrected" if settings.loading else "not corrected",
        levels["flags"].str.contains("range").sum(),
    )
    return Lysates(levels, pl.concat(fit.spots for fit in fits))


def _placed(
    spots: pl.DataFrame, series: pl.DataFrame | None, dilutions: Sequence[float]
) -> pl.DataFrame:
    """The spots of the series, with `sample` and `dilution`."""
    if series is not None:
        keys = series.columns[:-2]
        if len(absent := series.join(spots, keys, "anti")):
            place = ", ".join(f"{key} {absent[key][0]}" for key in keys)
            raise SpotwiseError(f"`series` lists {place}, which is not on the slide")
        spots = spots.join(series, keys, maintain_order="left")
    elif spots.select((pl.col("id") == pl.concat_str(POSITION, separator="-")).all()).item():
        width, count = spots.select(pl.max("column")).item(), len(dilutions)
        if not count <= width < 2 * count:
            raise SpotwiseError(
                f"a row has {width} spots, which is not one series of {count}; "
                "name the samples in a layout, or give `series`"
            )
        spots = spots.filter(pl.col("column") <= count).with_columns(
            sample=pl.concat_str("block", "row", separator="-"),
            dilution=pl.lit(pl.Series(dilutions)).gather(pl.col("column") - 1),
        )
    else:
        spots = spots.filter(kind="gene")
        counts = spots.group_by("id", maintain_order=True).len()
        if len(odd := counts.filter(pl.col("len") != len(dilutions))):
            raise SpotwiseError(
                "`{}` has {} spots, ".format(*odd.row(0)) + f"but there are {len(dilutions)} "
                "`dilutions`; list one for each spot of a sample, or give `series`"
            )
        spots = spots.with_columns(sample="id", turn=pl.int_range(pl.len()).over("id"))
        spots = spots.with_columns(dilution=pl.lit(pl.Series(dilutions)).gather(pl.col("turn")))
    if (spots["sample"] == "gene").any():
        raise SpotwiseError("`gene` titles the first column of the matrix; rename that sample")
    return spots


def _responds(spots: pl.DataFrame) -> bool:
    """Whether more series fall than chance would have it. It is an error if they rise."""
    trend = pl.corr("dilution", "signal", method="spearman").fill_nan(None)
    trends = (
        spots.filter(~pl.col("saturated"))
        .drop_nulls("signal")
        .group_by("sample")
        .agg(trend=trend)["trend"]
    )
    falling, rising = int((trends < 0).sum()), int((trends > 0).sum())
    if rising > falling and bdtr(falling, falling + rising, 0.5) < _CHANCE:
        raise SpotwiseError(
            f"the signal rises with dilution in {rising} of {len(trends)} samples; a dilution of "
            "4 is a quarter of the lysate, so reverse the dilutions, or turn the scan (`grid.turn`)"
        )
    if not falling or falling + rising < _MIN_SERIES:
        return bool(falling and not rising)
    return bool(bdtr(rising, falling + rising, 0.5) < _CHANCE)


def _fit(placed: pl.DataFrame) -> Lysates:
    spots = placed.drop_nulls("signal")
    names, samples = np.unique(spots["sample"].to_numpy(), return_inverse=True)
    steps = -np.log2(spots["dilution"].to_numpy())
    curve = fit_curve(spots["signal"].to_numpy(), steps, samples, spots["saturated"].to_numpy())
    levels = curve.levels - np.median(curve.levels)
    fitted = pl.DataFrame(
        {
            "sample": names.tolist(),
            "log2_level": levels,
            "se": np.where(curve.below | curve.above, np.nan, curve.errors),
            "spots": np.bincount(samples),
            "flags": np.select(
                [curve.below, curve.above, curve.discordant],
                ["below_range", "above_range", "discordant"],
                "",
            ),
        }
    )
    return Lysates(
        placed.select("antibody", "sample")
        .unique(maintain_order=True)
        .join(fitted.fill_nan(None), "sample", "left", maintain_order="left")
        .with_columns(pl.col("spots").fill_null(0), pl.col("flags").fill_null("")),
        spots.select(
            *("antibody", *POSITION, "sample", "dilution"),
            log2_amount=levels[samples] + steps,
            signal="signal",
            fitted=curve.fitted,
        ),
    )


def _loaded(levels: pl.DataFrame, patterns: Sequence[str]) -> pl.DataFrame:
    if not patterns:
        return levels
    antibodies = levels["antibody"].unique(maintain_order=True).to_list()
    for pattern in patterns:
        if not matching(antibodies, [pattern]):
            known = ", ".join(antibodies[:40])
            raise SpotwiseError(f"`loading` names no slide `{pattern}`; those with levels: {known}")
    level, error = pl.col("log2_level"), pl.col("se")
    used = pl.col("antibody").is_in(matching(antibodies, patterns)) & error.is_not_null()
    doubt = (error.filter(used) ** 2).median() / used.sum()
    levels = levels.with_columns(
        log2_level=level - level.filter(used).median().over("sample"),
        se=(error**2 + doubt.over("sample")).sqrt(),
        flags=pl.when(used.any().over("sample")).then("flags").otherwise(pl.lit("no_loading")),
    )
    return levels.with_columns(level - level.median().over("antibody"))
