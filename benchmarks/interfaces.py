"""Each job through Snakemake, as a command and as a function, beside just reading its input."""

import json
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import projects
from benchmarks.measure import SPOTWISE, Options, print_table, run_process
from spotwise.cli import COMMANDS, make_app
from spotwise.settings.assays import OTHER_ASSAYS

# In a process that has run the command once already. Text is only split into cells.
_IN_PYTHON = """
import json, sys, time, numpy, polars, tifffile
from spotwise.cli import main
record = json.load(open(sys.argv[1]))
def read():
    for path in record["inputs"]:
        if path.endswith(".tif"): tifffile.imread(path, key=slice(None))
        elif path.endswith(".npz"): dict(numpy.load(path))
        else: polars.read_csv(path, separator="\\t", infer_schema=False, has_header=False,
            quote_char=None, truncate_ragged_lines=True, encoding="utf8-lossy")
for work in (lambda: main(sys.argv[2:]), read):
    work(); start = time.perf_counter(); work(); print(time.perf_counter() - start)
"""


def run(options: Options) -> None:
    times = ("Snakemake", "command", "first run", "function", "reading")
    header = ("input", "job", *(f"{name}, s" for name in times), "peak, MB")
    print_table("One job by each interface", header, _rows(options))
    helps = {name: _help_seconds(name.split()) for name in ("", *COMMANDS)}
    slowest = max(helps, key=helps.__getitem__)
    rows = [
        (" ".join(["spotwise", *name.split(), "--help"]), f"{helps[name]:.2f}")
        for name in ("", slowest)
    ]
    print_table("Help, and the slowest command's", ("command", "s"), rows)


def _rows(options: Options) -> Iterator[list[str]]:
    yield from _project("3 x 6,000 spots", projects.of_slides(6_000, 3))
    yield from _project("Gasch, whole GO", projects.of_gasch(options.data))
    for name in (*OTHER_ASSAYS, "classify"):
        yield from _project("its simulated project", projects.of_assay(name), only=name)
    if options.large:
        slides = projects.of_slides(432_000, 3)
        yield from _project("3 x 432,000 spots", slides, first_run=False)
        yield from _project("50,000 x 80", projects.of_large_matrix(), first_run=False)


def _project(
    title: str, project: AbstractContextManager[Path], only: str = "", *, first_run: bool = True
) -> Iterator[list[str]]:
    with project as folder, chdir(folder):
        run_process([*SPOTWISE, "run", ".", *filter(None, [only])])
        paths = Path("results/provenance").rglob(f"{only or '*'}.json")
        by_command = {
            json.loads(path.read_text())["command"]: path
            for path in sorted(paths, key=lambda path: path.stat().st_mtime)
        }
        for command, path in by_command.items():
            yield [title, command, *_job(path, first_run)]


def _job(record: Path, first_run: bool) -> list[str]:
    fields = json.loads(record.read_text())
    command = [*SPOTWISE, *_command_line(fields)]
    snakemake = run_process([*SPOTWISE, "run", ".", record, "--", "--force"])
    cost, first = run_process(command), ""
    if first_run:
        with TemporaryDirectory() as empty:
            first = f"{run_process(['env', f'NUMBA_CACHE_DIR={empty}', *command]).seconds:.1f}"
    words = [sys.executable, "-c", _IN_PYTHON, record, *_command_line(fields)]
    printed = subprocess.run(words, check=True, capture_output=True, text=True).stdout
    function, reading = map(float, printed.split())
    # The command rewrote this job's results, which must not make the later ones look stale.
    run_process([*SPOTWISE, "run", ".", "--", "--touch"])
    times = (f"{snakemake.seconds:.1f}", f"{cost.seconds:.2f}", first, f"{function:.2f}")
    return [*times, f"{reading:.3f}", f"{cost.peak_bytes / 1e6:,.0f}"]


def _command_line(record: dict) -> list[str]:
    """The command that does a record's job, with as many of its arguments as are flags."""
    flags = make_app()[record["command"]].assemble_argument_collection()
    by_position = {f"--{flag.field_info.name}" for flag in flags if flag.index is not None}
    known = {name for flag in flags for name in flag.names} - by_position
    settings = [
        f"--{key.replace('_', '-')}={item}"
        for key, value in record["settings"].items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None
    ]
    options, files = [], []
    for word in [*record["arguments"], *settings]:
        name, _, value = word.partition("=")
        # A slide is recorded as its `name`, `files` and samples.
        name = "--slides" if name == "--name" else name
        if name in by_position or name == "--files":
            files.append(value)
        elif name in known:
            options.append(f"{name}={value}")
    return [record["command"], *options, "--", *files]


def _help_seconds(words: list[str]) -> float:
    return statistics.median(run_process([*SPOTWISE, *words, "--help"]).seconds for _ in range(3))
