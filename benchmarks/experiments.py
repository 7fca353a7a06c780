"""`python -m benchmarks.experiments FOLDER SPOTS COUNT`: simulated slides of one print.

Slides 2n and 2n + 1 compare sample n with a common reference. Those that FOLDER has are kept.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.slides import COUNTS
from spotwise.formats.layouts.gal import write_gal
from spotwise.formats.scans.scan import write_scan
from spotwise.settings.image import counts
from spotwise.simulate.slide import simulate_slide
from spotwise.simulate.spec import SlideSpec

_MODULES = 8
"""Groups of genes that change together. Two thirds of the genes are in none."""


def write_slides(folder: Path, spots: int, count: int) -> None:
    (block_rows, block_columns), (rows, columns) = map(counts, COUNTS[spots])
    spec = SlideSpec(block_rows=block_rows, block_columns=block_columns, rows=rows, columns=columns)
    printing = np.random.default_rng(0)
    names = [f"g{number}" for number in range(spec.spots)]
    probes = pl.DataFrame({"id": names, "name": names, "kind": "gene"})
    level = spec.brightness * printing.lognormal(0, spec.brightness_spread, spec.spots)
    module = printing.integers(3 * _MODULES, size=spec.spots)
    for number in range(count):
        if (path := folder / f"s{number}.tif").exists():
            continue
        sample, own = np.random.default_rng([1, number // 2]), np.random.default_rng([2, number])
        effects = np.pad(sample.normal(0, 1, _MODULES), (0, 2 * _MODULES))
        log2 = effects[module] + sample.normal(0, 0.15, spec.spots) + own.normal(0, 0.1, spec.spots)
        green = level * own.lognormal(0, 0.25, spec.spots)
        amounts = probes.with_columns(red=green * np.exp2(log2), green=green)
        mounted = replace(spec, rotation=own.normal(0, 0.3))
        slide = simulate_slide(mounted, 100 + number, probes=amounts)
        if number == 0:
            write_gal(slide.layout, folder / "layout.gal")
        write_scan(slide.scan, path, simulated=True)


if __name__ == "__main__":
    write_slides(Path(sys.argv[1]), *map(int, sys.argv[2:]))
