"""GenePix results (GPR), as limma and other programs read them."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from spotwise import __version__
from spotwise.formats.scans.dyes import WAVELENGTHS
from spotwise.formats.text.atf import write_atf
from spotwise.model import Channel, Scan

ASSUMED_PIXEL_SIZE = 10.0
"""In µm, for a scan that does not state its own."""

_RATIO = "(635/532)"
_BAD, _ABSENT, _NOT_FOUND = -100, -75, -50


def write_gpr(
    spots: pl.DataFrame,
    statistics: pl.DataFrame,
    scan: Scan,
    path: Path,
    *,
    image_files: Sequence[Path],
) -> None:
    """Write GenePix's usual columns, and after them spotwise's own estimates.

    `statistics` has the rows of `spots`, with `pixels background_pixels circularity` and for each
    channel C: `C_median C_mean C_sd C_total C_saturated C_background_median C_background_mean
    C_background_sd C_above_1sd C_above_2sd` (shares in percent). With red and green it also has
    `median_of_ratios mean_of_ratios ratios_sd region_ratio region_r2`.
    """
    labels = {channel.name: _label(channel) for channel in scan.channels}
    two_colour = {"red", "green"} <= labels.keys()
    size = scan.pixel_size or ASSUMED_PIXEL_SIZE
    columns = {
        "Block": pl.col("block"),
        "Column": pl.col("column"),
        "Row": pl.col("row"),
        "Name": pl.col("name"),
        "ID": pl.col("id"),
        "X": _whole(pl.col("x") * size + scan.origin[0]),
        "Y": _whole(pl.col("y") * size + scan.origin[1]),
        "Dia.": _whole(pl.col("diameter") * size),
    }
    for name, label in labels.items():
        columns |= _channel_columns(name, label)
    if two_colour:
        columns |= _ratio_columns()
    columns |= {
        "F Pixels": _whole(pl.col("pixels")),
        "B Pixels": _whole(pl.col("background_pixels")),
        "Circularity": _whole(pl.col("circularity")),
        "Flags": _flag_number(),
        "Normalize": pl.lit(0),
    }
    estimates = [name + part for name in labels for part in ("", "_background", "_se")]
    estimates += ["log2_ratio", "log2_ratio_se"] if two_colour else []
    columns |= {
        f"spotwise {name}": pl.col(name) for name in (*estimates, "kind", "flags", "weight")
    }
    frame = spots.with_columns(statistics).lazy().select(**columns)
    write_atf(_records(scan, labels, image_files, two_colour), frame, path)


def _label(channel: Channel) -> int:
    """limma looks for 635 and 532 in the titles, whatever the lasers were."""
    if channel.name in ("red", "green"):
        return WAVELENGTHS[channel.name]
    return channel.wavelength or WAVELENGTHS.get(channel.name, WAVELENGTHS["red"])


def _records(
    scan: Scan, labels: dict[str, int], image_files: Sequence[Path], two_colour: bool
) -> dict[str, str]:
    records = {
        "Type": "GenePix Results 3",
        "Creator": f"spotwise {__version__}",
        "PixelSize": f"{scan.pixel_size or ASSUMED_PIXEL_SIZE:g}",
        "Wavelengths": "\t".join(map(str, labels.values())),
        "ScannerWavelengths": "\t".join(str(one.wavelength or "n/a") for one in scan.channels),
        "ImageFiles": "\t".join(file.name for file in image_files),
        "ImageOrigin": "{:g}, {:g}".format(*scan.origin),
        "NormalizationMethod": "None",
        "BackgroundSubtraction": "LocalFeature",
    }
    if two_colour:
        records["RatioFormulations"] = f"W1/W2 {_RATIO}"
    if not scan.pixel_size:
        records["Comment"] = "The scan does not state its pixel size, so PixelSize is assumed"
    return records


def _channel_columns(name: str, w: int) -> dict[str, pl.Expr]:
    def of(statistic: str) -> pl.Expr:
        return pl.col(f"{name}_{statistic}")

    return {
        f"F{w} Median": of("median"),
        f"F{w} Mean": of("mean"),
        f"F{w} SD": of("sd"),
        f"F{w} CV": _whole(100 * of("sd") / of("mean")),
        f"B{w}": of("background_median"),
        f"B{w} Median": of("background_median"),
        f"B{w} Mean": of("background_mean"),
        f"B{w} SD": of("background_sd"),
        f"B{w} CV": _whole(100 * of("background_sd") / of("background_mean")),
        f"% > B{w}+1SD": _whole(of("above_1sd")),
        f"% > B{w}+2SD": _whole(of("above_2sd")),
        f"F{w} % Sat.": _whole(of("saturated")),
        f"F{w} Median - B{w}": _net(name, "median"),
        f"F{w} Mean - B{w}": _net(name, "mean"),
        f"F{w} Total Intensity": of("total"),
        f"SNR {w}": _finite((of("mean") - of("background_mean")) / of("background_sd")),
    }


def _ratio_columns() -> dict[str, pl.Expr]:
    medians = _net("red", "median"), _net("green", "median")
    means = _net("red", "mean"), _net("green", "mean")
    # GenePix gives two negative intensities a log ratio, which means nothing.
    positive = (medians[0] > 0) & (medians[1] > 0)
    return {
        f"Ratio of Medians {_RATIO}": _finite(medians[0] / medians[1]),
        f"Ratio of Means {_RATIO}": _finite(means[0] / means[1]),
        f"Median of Ratios {_RATIO}": _finite(pl.col("median_of_ratios")),
        f"Mean of Ratios {_RATIO}": _finite(pl.col("mean_of_ratios")),
        f"Ratios SD {_RATIO}": _finite(pl.col("ratios_sd")),
        f"Rgn Ratio {_RATIO}": _finite(pl.col("region_ratio")),
        f"Rgn R2 {_RATIO}": _finite(pl.col("region_r2")),
        f"Sum of Medians {_RATIO}": medians[0] + medians[1],
        f"Sum of Means {_RATIO}": means[0] + means[1],
        f"Log Ratio {_RATIO}": pl.when(positive).then((medians[0] / medians[1]).log(2)),
    }


def _flag_number() -> pl.Expr:
    """One number a spot. Being empty is not a fault, whatever weight it brings."""
    flags = pl.col("flags")
    empty = (pl.col("kind") == "empty") | flags.str.contains("empty", literal=True)
    fault = ~empty | flags.str.contains("rejected|grid_uncertain|grid_assumed|off_image")
    return (
        pl.when((pl.col("weight") == 0) & fault)
        .then(_BAD)
        .when(empty)
        .then(_ABSENT)
        .when(flags.str.contains("not_found", literal=True))
        .then(_NOT_FOUND)
        .otherwise(0)
    )


def _net(channel: str, statistic: str) -> pl.Expr:
    foreground = pl.col(f"{channel}_{statistic}").cast(pl.Float64)
    return foreground - pl.col(f"{channel}_background_median")


def _finite(value: pl.Expr) -> pl.Expr:
    return pl.when(value.is_finite()).then(value)


def _whole(value: pl.Expr) -> pl.Expr:
    return value.round().cast(pl.Int64, strict=False)
