"""What each rule asks of a scheduler, beside what its jobs use on one thread."""

import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import SPOTWISE, Cost, Options, print_table, run_process
from benchmarks.slides import slide_folder
from benchmarks.workflow import write_project

_JOB = re.compile(
    r"rule (\w+):\n(?:.+\n)*? +log: (.+)\n(?:.+\n)*? +resources: (.+)\n(?:.*\n)*? *Shell command: (.+)"
)
_MATRIX = """
import numpy as np, polars as pl, sys
random = np.random.default_rng(0)
values = random.normal(size=(40, 80))[random.integers(40, size=50_000)]
frame = pl.DataFrame(values + random.normal(size=values.shape)).with_row_index("gene")
frame.with_columns(pl.format("g{}", "gene")).write_csv(sys.argv[1], float_precision=3)
"""


def run(options: Options) -> None:
    header = ("project", "rule", "peak, MB", "asks, MB", "s", "asks, s")
    print_table("The largest job of each rule", header, _rows(options))


def _rows(options: Options) -> Iterator[list[str]]:
    for spots, count in [(43_200, 20), *[(1_000_000, 3)] * options.large]:
        with slide_folder(spots) as slide, TemporaryDirectory() as name:
            write_project(Path(name), slide, count)
            yield from _measure(f"{count} x {spots:,} spots", Path(name))
    go = options.data / "go/yeast-2019"
    with TemporaryDirectory() as name:
        matrix = options.data / "matrices/gasch2000/matrix.tsv.gz"
        files = f"ontology: {next(go.glob('*.obo*'))}, annotations: {next(go.glob('*.tsv*'))}"
        yield from _from_config("Gasch, whole GO", Path(name), f"matrix: {matrix}\ngo: {{{files}}}")
    with TemporaryDirectory() as name:
        run_process([sys.executable, "-c", _MATRIX, Path(name, "matrix.csv")])
        config = "matrix: matrix.csv\nclusters: {auto: , tree: {method: hierarchical}}"
        yield from _from_config("50,000 x 80", Path(name), config)


def _from_config(title: str, folder: Path, config: str) -> Iterator[list[str]]:
    (folder / "config").mkdir()
    (folder / "config/config.yaml").write_text(config)
    return _measure(title, folder)


def _measure(title: str, folder: Path) -> Iterator[list[str]]:
    costs: dict[str, Cost] = {}
    with chdir(folder):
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
