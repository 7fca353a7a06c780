"""What each rule asks of a scheduler, beside what its jobs use on one thread."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, chdir
from pathlib import Path

from benchmarks import projects
from benchmarks.measure import SPOTWISE, Options, print_table, run_process

_JOB = re.compile(r"rule (\w+):\n(?:.+\n)*? +log: logs/(.+)\.log\n(?:.+\n)*? +resources: (.+)\n")


def run(options: Options) -> None:
    header = ("project", "rule", "peak, MB", "asks, MB", "s", "asks, s")
    print_table("One job of each rule", header, _rows(options))


def _rows(options: Options) -> Iterator[list[str]]:
    for spots, count in [(43_200, 20), *[(1_000_000, 3)] * options.large]:
        yield from _measure(
            f"{count} x {spots:,} spots",
            projects.of_slides(spots, count),
        )
    yield from _measure("Gasch, whole GO", projects.of_gasch(options.data))
    both = "clusters: {auto: , tree: {method: hierarchical}}"
    yield from _measure("50,000 x 80", projects.of_large_matrix(both))


def _measure(title: str, project: AbstractContextManager[Path]) -> Iterator[list[str]]:
    with project as folder, chdir(folder):
        # Requests are known only when the inputs exist.
        run_process([*SPOTWISE, "run", "."])
        words = [*SPOTWISE, "run", ".", "--", "-n", "--forceall", "--cores=1"]
        printed = subprocess.run(words, check=True, capture_output=True, text=True).stdout
        for rule, (job, asks) in {rule: rest for rule, *rest in _JOB.findall(printed)}.items():
            if asked := dict(re.findall(r"(mem_mb|runtime)=(\d+)", asks)):
                # The job's new worker, or Snakemake if that is larger.
                alone = [*SPOTWISE, "run", ".", f"results/provenance/{job}.json"]
                run_process(alone)
                used = run_process([*alone, "--", "--force", "--cores=1"])
                memory = (f"{used.peak_bytes / 1e6:,.0f}", f"{int(asked['mem_mb']):,}")
                seconds = (f"{used.seconds:.1f}", f"{60 * int(asked['runtime']):,}")
                yield [title, rule, *memory, *seconds]
