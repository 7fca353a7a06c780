"""Planted hits and known lysate levels, beside the customary rules; and real lysate slides."""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measure import Options, print_table
from spotwise.assays.protein.hits import find_hits
from spotwise.assays.protein.lysates import reduce_series
from spotwise.assays.protein.settings import ProteinSettings
from spotwise.assays.protein.simulation import (
    DILUTIONS,
    LysateSpec,
    ScreenSpec,
    simulate_lysates,
    simulate_screen,
)

SCREENS = {
    "duplicates": ScreenSpec(),
    "triplicates": ScreenSpec(replicates=3),
    "single spots, no dust": ScreenSpec(replicates=1, specks=0),
    "8 negative spots": ScreenSpec(negatives=8),
    "buffer as the control": ScreenSpec(buffer=True),
    "sticky proteins": ScreenSpec(stickiness=0.5),
    "faint": ScreenSpec(unbound=20),
    "60% hits": ScreenSpec(hits=0.6),
    "no hits": ScreenSpec(hits=0),
}
LYSATES = {
    "plain": LysateSpec(),
    "weak antibody": LysateSpec(middle=-4),
    "near the top": LysateSpec(middle=4),
    "wide range": LysateSpec(spread=4),
    "scanner clips": LysateSpec(height=150_000),
    "shallow": LysateSpec(slope=0.4),
    "another curve": LysateSpec(logistic=False, middle=1),
    "12 samples": LysateSpec(samples=12),
}
SERIES = ProteinSettings(dilutions=DILUTIONS)


def score_hits(spec: ScreenSpec, seeds: range) -> np.ndarray:
    """Planted, then true and false calls of ours and of the mean over the controls' mean + 3 SD."""
    totals = np.zeros(5, int)
    for seed in seeds:
        spots, planted = simulate_screen(spec, seed)
        ours = set(find_hits({"a": spots}, ProteinSettings()).filter("hit")["protein"])
        controls = spots.filter(pl.col("kind") != "gene")["signal"].to_numpy()
        means = spots.filter(kind="gene").group_by("id").agg(pl.mean("signal"))
        rule = set(means.filter(pl.col("signal") > controls.mean() + 3 * controls.std())["id"])
        scores = [(len(calls & set(planted)), len(calls - set(planted))) for calls in (ours, rule)]
        totals += [len(planted), *scores[0], *scores[1]]
    return totals


def score_levels(spec: LysateSpec, seed: int) -> list[float]:
    """Of the samples in range: their share, RMS error, slope on the truth, the share within 2 SE,
    and the RMS error of the log of a series' mean signal."""
    spots, truth = simulate_lysates(spec, seed)
    means = spots.group_by(sample="id").agg(mean=pl.mean("signal").log(2))
    levels = reduce_series({"a": spots}, None, SERIES).levels.drop_nulls("se")
    both = levels.join(truth, "sample", suffix="_true").join(means, "sample")
    ours, true, se, mean = both["log2_level", "log2_level_true", "se", "mean"].to_numpy().T
    error = ours - true - np.median(ours - true)
    within = np.mean(np.abs(error) < 2 * se)
    slope = np.polyfit(true, ours, 1)[0]
    return [len(both) / len(truth), error.std(), slope, within, (mean - true).std()]


def run(options: Options) -> None:
    seeds = range(1000, 1000 + 4 * options.seeds)
    rows = []
    for name, spec in SCREENS.items():
        planted, *calls = score_hits(spec, seeds)
        rows.append([name])
        for true, false in (calls[:2], calls[2:]):
            rows[-1] += [f"{true / planted:.0%}" if planted else "", f"{false} of {true + false}"]
    print_table(
        f"Planted hits at 5% FDR, over {len(seeds)} simulated arrays each",
        ("case", "found", "false", "mean + 3 SD found", "mean + 3 SD false"),
        rows,
    )
    print_table(
        "Levels from simulated dilution series; errors are RMS, in log2",
        ("case", "in range", "error", "slope", "within 2 SE", "error of the mean signal"),
        (
            [name, *(f"{x:.2f}" for x in np.mean([score_levels(spec, s) for s in seeds], axis=0))]
            for name, spec in LYSATES.items()
        ),
    )
    if scans := sorted((options.data / "scans/rppa").glob("*.tif")):
        print_table(
            "Real lysate slides: levels from our spots against those from MicroVigene's, "
            "and from dilutions 1, 4 and 16 against 2 and 8",
            ("slide", "in range", "r, MicroVigene", "r, halves"),
            map(_real, scans),
        )


def _real(scan: Path) -> list[str]:
    from benchmarks.real_scans import read_microvigene
    from spotwise.formats.scans.scan import read_scan
    from spotwise.image.extract import extract
    from spotwise.model import POSITION
    from spotwise.settings.image import GridSettings

    spots = extract(read_scan([scan]), None, grid_settings=GridSettings(blocks="4x12", spots="4x6"))
    peer = read_microvigene(scan.with_suffix(".txt")).rename({"reference": "signal"})
    slides = {"ours": spots, "peer": peer.with_columns(id=pl.concat_str(POSITION, separator="-"))}
    for half in (0, 1):
        slides[str(half)] = spots.with_columns(pl.col("weight") * (pl.col("column") % 2 == half))
    levels = reduce_series(slides, None, SERIES).levels
    wide = levels.pivot("antibody", index="sample", values="log2_level")
    in_range = levels.filter(antibody="ours")["se"].is_not_null().mean()
    pairs = (("ours", "peer"), ("0", "1"))
    return [
        scan.stem,
        f"{in_range:.0%}",
        *(f"{wide.select(pl.corr(*pair)).item():.3f}" for pair in pairs),
    ]
