"""What each rule asks of a scheduler, beside what its jobs use on one thread."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, chdir
from pathlib import Path

from benchmarks import projects
from benchmarks.measure import SPOTWISE, Cost, Options, print_table, run_process

_JOB = re.compile(
    r"rule (\w+):\n(?:.+\n)*? +log: (.+)\n(?:.+\n)*? +resources: (.+)\n"
    r"(?:.*\n)*? *Shell command: (.+)"
)


def run(options: Options) -> None:
    header = ("project", "rule", "peak, MB", "asks, MB", "s", "asks, s")
    print_table("The largest job of each rule", header, _rows(options))


def _rows(options: Options) -> Iterator[list[str]]:
    for spots, count in [(43_200, 20), *[(1_000_000, 3)] * options.large]:
        yield from _measure(
            f"{count} x {spots:,} spots",
            projects.of_slides(spots, count, samples=count // 2 + 1, distinct=count),
        )
    yield from _measure("Gasch, whole GO", projects.of_gasch(options.data))
    both = "clusters: {auto: , tree: {method: hierarchical}}"
    yield from _measure("50,000 x 80", projects.of_large_matrix(both))


def _measure(title: str, project: AbstractContextManager[Path]) -> Iterator[list[str]]:
    costs: dict[str, Cost] = {}
    with project as folder, chdir(folder):
        for _, log, _, command in _jobs():
            Path(log).parent.mkdir(parents=True, exist_ok=True)
            costs[log] = run_process(["env", "OMP_NUM_THREADS=1", "sh", "-c", command])
        # Requests are known only when the inputs exist.
        jobs = sorted(_jobs(), key=lambda job: costs[job[1]].peak_bytes)
    for rule, (log, asks) in {rule: (log, asks) for rule, log, asks, _ in jobs}.items():
        if asked := dict(re.findall(r"(mem_mb|runtime)=(\d+)", asks)):
            used = costs[log]
            memory = (f"{used.peak_bytes / 1e6:,.0f}", f"{int(asked['mem_mb']):,}")
            yield [title, rule, *memory, f"{used.seconds:.1f}", f"{60 * int(asked['runtime']):,}"]


def _jobs() -> list[tuple[str, str, str, str]]:
    """Rule, log, resources and command, in an order in which they can run."""
    words = [*SPOTWISE, "run", ".", "--", "-n", "-p", "--forceall", "--cores=1"]
    printed = subprocess.run(words, check=True, capture_output=True, text=True).stdout
    # The jobs of a group are printed by name.
    first = {"grid_slide": 0, "segment_slide": 1, "quantify_slide": 2}
    return sorted(_JOB.findall(printed), key=lambda job: first.get(job[0], len(first)))
