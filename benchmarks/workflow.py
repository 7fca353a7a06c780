"""Whole runs as the slides multiply, beside another installation, and the time to plan one.

`SPOTWISE_BASELINE=/other/bin/spotwise python -m benchmarks workflow --large` gives the ratios.
"""

import os
from collections.abc import Iterator, Sequence

from benchmarks.measure import SPOTWISE, Options, print_table, run_process
from benchmarks.projects import of_slides


def run(options: Options) -> None:
    programs: list[Sequence[str]] = [SPOTWISE]
    header = ["slides", "spots", "s", "s a slide"]
    if baseline := os.environ.get("SPOTWISE_BASELINE"):
        # With this checkout on its path, the other installation would run this code.
        programs.append(("env", "-u", "PYTHONPATH", baseline))
        header += ["baseline, s", "ratio"]
    for program in programs:
        _seconds(program, 6_000, 6)  # Compiles the kernels.
    sizes = [(6_000, 40), (43_200, 20), *[(6_000, 400)] * options.large]
    print_table("Scans to report", header, _rows(programs, sizes))
    counts = [40, *[400] * options.large]
    plans = ((count, f"{_seconds(SPOTWISE, 6_000, count, '--', '-n'):.1f}") for count in counts)
    print_table("Planning, as a dry run", ("slides", "s"), plans)


def _rows(programs: list[Sequence[str]], sizes: list[tuple[int, int]]) -> Iterator[list[object]]:
    for spots, count in sizes:
        own, *others = (_seconds(program, spots, count) for program in programs)
        beside = [cell for other in others for cell in (f"{other:.1f}", f"{own / other:.2f}")]
        yield [count, f"{spots:,}", f"{own:.1f}", f"{own / count:.2f}", *beside]


def _seconds(program: Sequence[str], spots: int, count: int, *words: str) -> float:
    with of_slides(spots, count) as folder:
        return run_process([*program, "run", folder, *words]).seconds
