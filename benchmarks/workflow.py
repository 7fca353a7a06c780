"""Whole runs as the slides multiply, and the time to plan a very large one."""

from benchmarks.measure import SPOTWISE, Options, print_table, run_process
from benchmarks.projects import of_slides


def run(options: Options) -> None:
    _seconds(6)  # Compiles the loops.
    timed = ((count, _seconds(count)) for count in [20, 50] + [200] * options.large)
    rows = ((count, f"{seconds:.0f}", f"{seconds / count:.2f}") for count, seconds in timed)
    print_table("Scans to report, 6,000 spots a slide", ("slides", "s", "s a slide"), rows)
    plans = ((f"{count:,}", f"{_seconds(count, '--', '-n'):.1f}") for count in (200, 2000))
    print_table("Planning, as a dry run", ("slides", "s"), plans)


def _seconds(count: int, *words: str) -> float:
    """Each sample has two slides, and so a contrast."""
    with of_slides(6_000, count, samples=count // 2, distinct=min(count, 21)) as folder:
        return run_process([*SPOTWISE, "run", folder, *words]).seconds
