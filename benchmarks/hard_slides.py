"""How often random hard slides are gridded rightly, refused, withheld or wrong with weight.

python -m benchmarks.hard_slides --slides 1000 --start 0
python -m benchmarks.hard_slides --overlay 17
"""

import logging
import os
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import polars as pl
from cyclopts import App

from benchmarks.measure import Options, print_table
from spotwise.errors import GridError
from spotwise.image.extract import extract
from spotwise.model import POSITION
from spotwise.report.figures.overlay import draw_overlay
from spotwise.simulate.hard import FAULTS, HardSlide, random_hard_slide

OUTCOMES = ("right", "guessed", "refused", "withheld", "wrong", "crashed")

app = App(name="python -m benchmarks.hard_slides")


@dataclass(frozen=True)
class Trial:
    seed: int
    kinds: tuple[str, ...]
    outcome: str
    detail: str


def judge(slide: HardSlide, spots: pl.DataFrame) -> tuple[str, str]:
    """The outcome for a spot table, and what led to it.

    `wrong`: a visible spot has weight and lies over half a pitch from its true place.
    `withheld`: most visible spots of a block have no weight, though the picture settles them.
    `guessed`: spots have weight and are in place, though the picture does not settle them.
    """
    found = spots.select(*POSITION, "weight", found_x="x", found_y="y")
    offset = (
        (pl.col("found_x") - pl.col("x")) ** 2 + (pl.col("found_y") - pl.col("y")) ** 2
    ).sqrt()
    lit = (
        slide.truth.filter("visible")
        .join(found, on=POSITION, how="left")
        .with_columns(used=pl.col("weight").fill_null(0) > 0, offset=offset / slide.spec.pitch)
    )
    if (wrong := lit.filter("used", pl.col("offset") > 0.5)).height:
        detail = f"{wrong.height} of {lit.height} spots, up to {wrong['offset'].max():.1f} pitches"
        return "wrong", detail + "; only landmarks off the lattice" * wrong["off_lattice"].all()
    blocks = lit.filter("decidable", ~pl.col("off_lattice")).group_by("block").agg(pl.mean("used"))
    if withheld := (blocks["used"] < 0.5).sum():
        return "withheld", f"{withheld} of {slide.spec.blocks} blocks"
    if guessed := lit.filter("used", ~pl.col("decidable")).height:
        return "guessed", f"{guessed} of {lit.height} spots"
    return "right", ""


def _measure(slide: HardSlide) -> pl.DataFrame:
    return extract(slide.scan, slide.given_layout, grid_settings=slide.grid_settings)


def try_seed(seed: int) -> Trial:
    slide = random_hard_slide(seed)
    kinds = (*slide.faults, "given a layout" if slide.given_layout else "given counts")
    if not slide.truth["decidable"].all():
        kinds += ("undecidable",)
    try:
        spots = _measure(slide)
    except GridError as error:
        return Trial(seed, kinds, "refused", str(error))
    except Exception as error:  # One slide's crash must not cost the count of all the others.
        return Trial(seed, kinds, "crashed", repr(error))
    return Trial(seed, kinds, *judge(slide, spots))


def _write_overlay(seed: int, folder: Path) -> None:
    slide = random_hard_slide(seed)
    print(slide.spec, slide.faults, slide.grid_settings, sep="\n")
    truth = slide.truth.with_columns(
        flags=pl.when("visible").then(pl.lit("")).otherwise(pl.lit("not_found"))
    )
    tables = {"truth": truth}
    try:
        tables["found"] = _measure(slide)
        print(*judge(slide, tables["found"]))
    except GridError as error:
        print("refused:", error)
    folder.mkdir(parents=True, exist_ok=True)
    for name, spots in tables.items():
        draw_overlay(slide.scan, spots).save(path := folder / f"hard_{seed}_{name}.png")
        print(path)


@app.default
def main(
    *,
    slides: int = 100,
    start: int = 0,
    processes: int = 2,
    overlay: int | None = None,
    folder: Path = Path(),
) -> None:
    """Grid and measure random hard slides, and print Markdown tables.

    Parameters
    ----------
    slides
        How many.
    start
        The first seed.
    processes
        How many slides are worked on at once, each with one thread.
    overlay
        Only draw this seed: its true grid, and the grid that was found.
    folder
        Where to write those pictures.
    """
    if overlay is not None:
        _write_overlay(overlay, folder)
        return
    os.environ["OMP_NUM_THREADS"] = os.environ["POLARS_MAX_THREADS"] = "1"
    with ProcessPoolExecutor(processes, get_context("spawn"), logging.disable) as pool:
        trials = list(pool.map(try_seed, range(start, start + slides)))
    tally = Counter((kind, trial.outcome) for trial in trials for kind in ("all", *trial.kinds))
    rows = []
    for kind in ("all", "given a layout", "given counts", "undecidable", *FAULTS):
        counts = [tally[kind, outcome] for outcome in OUTCOMES]
        rows.append([kind, sum(counts), *counts])
    title = f"Simulated hard slides, seeds {start} to {start + slides - 1}"
    print_table(title, ["kind", "slides", *OUTCOMES], rows)
    print_table(
        "Slides that are not right",
        ["seed", "outcome", "kinds", "detail"],
        (
            [trial.seed, outcome, ", ".join(trial.kinds), trial.detail]
            for outcome in reversed(OUTCOMES[1:])
            for trial in trials
            if trial.outcome == outcome
        ),
    )


def run(options: Options) -> None:
    main(slides=1000 if options.large else 100)


if __name__ == "__main__":
    app()
