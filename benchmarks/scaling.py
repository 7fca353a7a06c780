"""Time and peak memory of `spotwise extract` as slides grow."""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import polars as pl
import tifffile

from benchmarks.measure import Options, print_table, run_process
from benchmarks.scoring import compare, score
from benchmarks.slides import extract_command, slide_folder
from spotwise.simulate.spec import CONDITIONS

MB = 1e6


def run(options: Options) -> None:
    with slide_folder(6_000) as folder:
        run_process(extract_command(folder))  # Compiles the kernels.
    sizes = [43_200, 1_000_000] + [4_300_000] * options.large
    header = ("spots", "s", "µs a spot", "pixels, MB", "peak, MB", "3 x pixels + 500 MB", "located")
    print_table("Time and memory, whole process", header, map(_row, sizes))


def _row(spots: int) -> list[str]:
    with slide_folder(spots) as folder:
        cost = run_process(extract_command(folder))
        with tifffile.TiffFile(folder / "scan.tif") as file:
            pixels = sum(page.nbytes for page in file.pages)
        # Elsewhere, so that this process is still small when it starts the next size.
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
            located = pool.submit(_located, folder).result()
    sizes = (pixels, cost.peak_bytes, 3 * pixels + 500 * MB)
    return [
        f"{spots:,}",
        f"{cost.seconds:.1f}",
        f"{1e6 * cost.seconds / spots:.0f}",
        *(f"{size / MB:,.0f}" for size in sizes),
        f"{located:.2%}",
    ]


def _located(folder: Path) -> float:
    spots, truth = (
        pl.read_csv(folder / name, separator="\t", infer_schema_length=None)
        for name in ("spots.tsv", "truth.tsv")
    )
    return score(compare(spots, truth, CONDITIONS["plain"].pitch)).located
