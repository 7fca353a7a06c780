"""Whole runs as the slides multiply, and the time to plan a very large one."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import SPOTWISE, Options, print_table, run_process
from benchmarks.slides import slide_folder

_SAMPLES = 10


def run(options: Options) -> None:
    with slide_folder(6_000) as slide:
        _seconds(slide, 3)  # Compiles the loops.
        counts = (20, 50, 200) if options.large else (20, 50)
        timed = ((count, _seconds(slide, count)) for count in counts)
        rows = [(count, f"{seconds:.0f}", f"{seconds / count:.2f}") for count, seconds in timed]
        print_table("Scans to report, 6,000 spots a slide", ("slides", "s", "s a slide"), rows)
        rows = [
            (f"{count:,}", f"{_seconds(slide, count, '--', '-n'):.1f}") for count in (200, 2000)
        ]
        print_table("Planning, as a dry run", ("slides", "s"), rows)


def write_project(folder: Path, slide: Path, count: int) -> None:
    """Copies of one simulated scan, as replicates of up to ten samples."""
    (folder / "config").mkdir()
    shutil.copy(slide / "layout.gal", folder)
    for number in range(count):
        os.link(slide / "scan.tif", folder / f"s{number}.tif")
    rows = (f"s{number}.tif\tpool\tsample{number % _SAMPLES}\n" for number in range(count))
    (folder / "config/samples.tsv").write_text("file\tcy3\tcy5\n" + "".join(rows))
    (folder / "config/config.yaml").write_text("layout: layout.gal\n")


def _seconds(slide: Path, count: int, *words: str) -> float:
    with TemporaryDirectory() as name:
        write_project(Path(name), slide, count)
        return run_process([*SPOTWISE, "run", name, *words]).seconds
