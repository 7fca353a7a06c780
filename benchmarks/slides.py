"""Simulated slides on disk, for the benchmarks that time whole processes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import SPOTWISE, Command, run_process

COUNTS = {
    6_000: ("4x4", "15x25"),
    43_200: ("12x4", "30x30"),
    432_000: ("12x10", "60x60"),
    1_000_000: ("20x20", "50x50"),
    4_300_000: ("43x40", "50x50"),
}
"""Blocks, and spots in a block, for each number of spots."""


@contextmanager
def slide_folder(spots: int, seed: int = 0) -> Iterator[Path]:
    """A temporary folder with `scan.tif`, `layout.gal` and `truth.tsv` of a plain slide."""
    blocks, in_block = COUNTS[spots]
    with TemporaryDirectory() as name:
        flags = [
            "--condition",
            "plain",
            "--blocks",
            blocks,
            "--spots",
            in_block,
            "--seed",
            str(seed),
        ]
        run_process([*SPOTWISE, "simulate", name, *flags])
        yield Path(name)


def extract_command(folder: Path) -> Command:
    scan, layout, spots = (folder / name for name in ("scan.tif", "layout.gal", "spots.tsv"))
    return [*SPOTWISE, "extract", scan, "--layout", layout, "-o", spots]
