"""ChIP-chip: enrichment over input to bound regions.

Neighbouring probes share DNA fragments, so their noise is correlated, and shuffling probes would
make a null that is far too narrow. Binding only raises ratios, so the noise of the smoothed ratios
is measured on their lower half instead (Gibbons et al. 2005, doi:10.1186/gb-2005-6-11-r96).
"""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import ndtri, owens_t, stdtr

from spotwise.assays.chip.settings import ChipSettings
from spotwise.assays.genome.profiles import (
    MIN_PROBES,
    Profile,
    average,
    by_sample,
    chromosome_key,
    chromosome_numbers,
    hold_outliers,
    probe_noise,
)
from spotwise.errors import SpotwiseError
from spotwise.fdr import q_values
from spotwise.model import Floats, Integers

log = logging.getLogger(__name__)

_FRAGMENT = 500
_WIDEST = 5000
"""Of a default window: probes further apart share no fragment, and say nothing of each other."""
_EDGE = 2.0
"""The z above which a region runs on."""
_CORE = 1.5
"""Standard deviations around the unbound level within which windows shape it."""
_FIRST = 0.2
"""The share of the FDR that the best region must reach for any to be reported."""
_RARE = 0.02
"""The share of the FDR below which the chance of a run of outliers is let pass."""
_FEW_DEGREES = 3
_WINDOWS_A_DEGREE = 5
"""Independent windows for each degree of freedom: only half of them tell the spread, and an error
in the level shifts the spread too."""


@dataclass(frozen=True)
class Binding:
    regions: pl.DataFrame
    """`sample chromosome start end probes summit log2_ratio z q_value gene distance`. The ratio
    and z are those of the window at the summit."""
    probes: pl.DataFrame
    """`sample id chromosome start end log2_ratio smoothed`; 0 is the unbound level."""


def find_binding(
    profiles: Sequence[Profile], settings: ChipSettings, genes: pl.DataFrame | None = None
) -> Binding:
    """Average each sample's slides, and find its regions at the settings' FDR."""
    regions, probes = [], []
    for replicates in by_sample(profiles):
        if len(replicates) > 1:
            _refuse_swaps(replicates, settings)
        profile = average(replicates)
        scan = _scan(profile, settings)
        bound = scan.regions(settings.fdr)
        if 0 < len(bound) < 1 / settings.fdr and scan.clumps > _RARE * settings.fdr:
            # So few regions could all be outliers that met. One at least must be longer than that.
            longer = _scan(profile, settings, spare=1).regions(settings.fdr)
            bound = bound.clear() if longer.is_empty() else bound
        if scan.polarity() < 0:
            log.warning(
                "%s: the ratios have troughs in place of peaks. If the "
                "dyes are the other way round, exchange cy3 and cy5.",
                profile.name,
            )
        if scan.degrees < _FEW_DEGREES:
            log.warning(
                "%s: the probes span too few windows to measure the noise well, so only the "
                "strongest regions can be found. Give the whole array if there is more.",
                profile.name,
            )
        sample = pl.lit(profile.name).alias("sample")
        regions.append(bound.select(sample, pl.all()))
        probes.append(scan.probes.select(sample, pl.exclude("middle", "z")))
        log.info(
            "%s: %d probes, smoothed over %d bases; %d regions.",
            *(profile.name, len(profile.probes), scan.window, len(bound)),
        )
    return Binding(nearest_genes(pl.concat(regions), genes), pl.concat(probes))


def nearest_genes(regions: pl.DataFrame, genes: pl.DataFrame | None) -> pl.DataFrame:
    """Add the `gene` that starts nearest to the summit, and the `distance`: negative upstream."""
    if genes is None or regions.is_empty():
        return regions.with_columns(gene=pl.lit(None, pl.String), distance=pl.lit(None, pl.Int64))

    def keyed(frame: pl.DataFrame) -> pl.DataFrame:
        keys = {name: chromosome_key(name) for name in frame["chromosome"].unique()}
        return frame.with_columns(key=pl.col("chromosome").replace_strict(keys))

    first = pl.when("reverse").then("end").otherwise("start")
    starts = keyed(genes).select("key", "gene", "reverse", first=first).sort("first", "gene")
    found = (
        keyed(regions.with_row_index())
        .sort("summit")
        .join_asof(
            starts,
            left_on="summit",
            right_on="first",
            by="key",
            strategy="nearest",
            check_sortedness=False,
        )
        .sort("index")
    )
    if len(bare := found.filter(pl.col("gene").is_null())["chromosome"].unique().sort()):
        log.warning(
            "No gene lies on %s; the genes are on chromosomes such as `%s`. Check that both name "
            "the chromosomes alike.",
            *(", ".join(bare[:5]), genes["chromosome"][0]),
        )
    distance = (pl.col("summit") - pl.col("first")) * pl.when("reverse").then(-1).otherwise(1)
    return found.select(*regions.columns, "gene", distance=distance)


@dataclass(frozen=True)
class _Scan:
    probes: pl.DataFrame
    """With `middle`, `smoothed` and `z`, which is null where a window has too few probes."""
    window: int
    degrees: float
    """Of the t distribution that z follows where nothing binds."""
    correlation: float
    """Between one window's z and the next one's."""
    clumps: float
    """How often the array's lone high probes would meet by chance, and so pass for a peak."""

    def regions(self, fdr: float) -> pl.DataFrame:
        """The null's regions above a z are counted both as the times that a correlated series
        would cross it, and as the depleted regions that do. The larger count is used."""
        own, mirrored = self._candidates(1), self._candidates(-1)["z"].sort().to_numpy()
        z = own["z"].to_numpy()
        normal = -ndtri(stdtr(self.degrees, -z))
        slope = np.sqrt((1 - self.correlation) / (1 + self.correlation))
        crossings = 2 * self.probes["z"].count() * owens_t(normal, slope)
        false = np.maximum(crossings, len(mirrored) - np.searchsorted(mirrored, z))
        q = np.minimum(q_values(false / max(len(z), 1)), 1)
        # An FDR alone would let that share of the arrays with no binding show a region.
        if q.min(initial=1) > fdr * _FIRST:
            fdr = -1
        return own.with_columns(q_value=q).filter(pl.col("q_value") <= fdr)

    def polarity(self) -> int:
        """1 if the ratios plainly reach further up than down, -1 if the reverse, or else 0."""
        smoothed = self.probes.drop_nulls("z")["smoothed"].to_numpy()
        share = max(0.001, min(10 / len(smoothed), 0.05))
        down, middle, up = np.quantile(smoothed, [share, 0.5, 1 - share])
        return int(up - middle > 2 * (middle - down)) - int(middle - down > 2 * (up - middle))

    def _candidates(self, sign: int) -> pl.DataFrame:
        z, chromosome = pl.col("z"), pl.col("chromosome")
        apart = (pl.col("middle").diff() > self.window) | (chromosome != chromosome.shift())
        return (
            self.probes.with_row_index()
            .with_columns(z * sign)
            .filter(z > _EDGE)
            .group_by(apart.fill_null(True).cum_sum().alias("region"), maintain_order=True)
            .agg(
                chromosome.first(),
                pl.col("start").min(),
                pl.col("end").max(),
                probes=pl.col("index").max() - pl.col("index").min() + 1,
                summit=pl.col("middle").get(z.arg_max()),
                log2_ratio=pl.col("smoothed").get(z.arg_max()),
                z=z.max(),
            )
            .drop("region")
        )


def _refuse_swaps(replicates: Sequence[Profile], settings: ChipSettings) -> None:
    sides = {_scan(one, settings).polarity(): one.name for one in replicates}
    if 1 in sides and -1 in sides:
        raise SpotwiseError(
            f"slide {sides[-1]} looks dye-swapped: it has troughs, and its replicate {sides[1]} "
            "has peaks, so averaging would cancel them. Exchange its cy3 and cy5"
        )


def _scan(profile: Profile, settings: ChipSettings, spare: int = 0) -> _Scan:
    """Runs of up to `spare` more probes than the settings say count as outliers."""
    probes = profile.probes.with_columns(middle=(pl.col("start") + pl.col("end")) // 2)
    probes = probes.sort(pl.col("chromosome").rle_id(), "middle", maintain_order=True)
    # One axis for the genome, with the chromosomes too far apart for any window.
    places = probes["middle"].to_numpy() + chromosome_numbers(probes) * 2**42
    gaps = np.diff(places)
    window = settings.window or _window(gaps, settings.min_probes)
    stretches = np.concatenate([[0], np.cumsum(gaps > window)])
    ratios, run = probes["log2_ratio"].to_numpy(), settings.min_probes + spare
    values = hold_outliers(ratios, stretches, run)
    lone = float(np.mean(ratios - values > probe_noise(ratios)))
    clumps = len(ratios) * math.comb(2 * run - 2, run - 1) * lone**run
    low = np.searchsorted(places, places - window // 2)
    high = np.searchsorted(places, places + window // 2, side="right")
    counts, sums = high - low, np.concatenate([[0], np.cumsum(values)])
    means, tested = (sums[high] - sums[low]) / counts, counts >= settings.min_probes
    if tested.sum() < max(MIN_PROBES, len(tested) / 4):
        raise SpotwiseError(
            f"{profile.name}: only {tested.mean():.0%} of the windows of {window} bases hold "
            f"{settings.min_probes} probes; widen `window`, or lower `min_probes`"
        )
    level, scores = _scores(values[tested], means[tested], counts[tested])
    z = np.full(len(means), np.nan)
    z[tested] = scores
    probes = probes.with_columns(
        pl.col("log2_ratio") - level, smoothed=means - level, z=pl.Series(z, nan_to_null=True)
    )
    return _Scan(probes, window, _degrees(scores), _correlation(scores), clumps)


def _window(gaps: Integers, min_probes: int) -> int:
    """Half a spacing to spare, so that evenly spaced probes do not lie at the windows' edges."""
    gaps = gaps[(gaps > 0) & (gaps < 2**41)]
    spacing = np.median(gaps) if len(gaps) else 0
    wanted = spacing * (2 * min_probes - 1) if min_probes > 1 else 0
    return int(np.clip(wanted, _FRAGMENT, _WIDEST))


def _scores(values: Floats, means: Floats, counts: Integers) -> tuple[float, Floats]:
    """The unbound level, and each window's z.

    A window's variance has a part that its probes share, and one that falls with their number.
    """
    level = _half_mode(means)
    for _ in range(20):
        reach = _CORE * _lower_spread(means - level)
        level = float(means[np.abs(means - level) <= reach].mean())
    lower = means <= level
    shares = np.sum(1 - 1 / counts[lower])
    own = np.sum((values - means)[lower] ** 2) / shares if shares else 0
    shared = max(float(np.mean((means[lower] - level) ** 2 - own / counts[lower])), 1e-12)
    z = (means - level) / np.sqrt(shared + own / counts)
    return level, z / _lower_spread(z)


def _half_mode(values: Floats) -> float:
    """The middle of the narrowest range that holds half of the values."""
    ordered, half = np.sort(values), len(values) // 2
    first = np.argmin(ordered[half:] - ordered[: len(values) - half])
    return float(ordered[first + half // 2])


def _lower_spread(values: Floats) -> float:
    return float(np.sqrt(np.mean(values[values <= 1e-12] ** 2))) + 1e-9


def _degrees(z: Floats) -> float:
    """Few independent windows, or a heavy lower tail, make the null's tail heavier."""
    lower = np.minimum(z, 0) - np.minimum(z, 0).mean()
    covariances = np.fft.irfft(np.abs(np.fft.rfft(lower, 2 ** (2 * len(z)).bit_length())) ** 2)
    reach = np.argmax(covariances <= 0.02 * covariances[0])
    alike = 1 + 2 * covariances[1:reach].sum() / (covariances[0] + 1e-12)
    excess = np.mean(z[z <= 1e-12] ** 4) - 3
    tail = 4 + 6 / excess if excess > 0 else np.inf
    return float(1 / (_WINDOWS_A_DEGREE * alike / len(z) + 1 / tail))


def _correlation(z: Floats) -> float:
    steps = np.diff(z)[z[1:] + z[:-1] <= 1e-12]
    return float(np.clip(1 - np.mean(steps**2) / 2, 0, 0.9999))
