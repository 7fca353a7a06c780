"""Position, error, slope and coverage on each simulated condition, beside two peers."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import geometric_mean
from typing import get_args

import polars as pl

from benchmarks.circles import median_in_circle, ratio_of_sums
from benchmarks.measure import Options, print_table
from benchmarks.scoring import Score, compare, score
from spotwise.errors import GridError
from spotwise.settings.image import SegmentSettings
from spotwise.simulate.slide import CONDITIONS, SimulatedSlide, SlideSpec, simulate_slide

METHODS = get_args(SegmentSettings.model_fields["method"].annotation)
FLATTERING = ("saturated", "dyes_apart")
"""The usual method has no answer to these, so they say little of a typical slide."""
HEADER = ("condition", "located", "measured", "RMS", "over usual", "slope", "95% coverage")


def score_method(
    method: Callable[[SimulatedSlide], pl.DataFrame],
    spec: SlideSpec,
    slides: Sequence[SimulatedSlide],
) -> Score | None:
    """Over all the slides together; None if the method refuses any of them."""
    try:
        return score(pl.concat(compare(method(s), s.truth, spec.pitch) for s in slides))
    except GridError:
        return None


def _spotwise(slide: SimulatedSlide, method: str) -> pl.DataFrame:
    from spotwise.image.extract import extract

    settings = SegmentSettings.model_validate({"method": method})
    return extract(slide.scan, slide.layout, segment_settings=settings)


def run(options: Options) -> None:
    usual = "The usual method: median in a circle less the local median, at the true centres"
    scores: dict[str, dict[str, Score | None]] = {}
    for condition, spec in CONDITIONS.items():
        slides = [simulate_slide(spec, seed) for seed in range(options.seeds)]
        methods = {f"spotwise, {name}": partial(_spotwise, method=name) for name in METHODS}
        if not spec.dark:
            methods[usual] = partial(median_in_circle, diameter=spec.diameter)
            methods["Weighted ratio of sums, at the true centres"] = partial(
                ratio_of_sums, diameter=spec.diameter
            )
        for title, method in methods.items():
            scores.setdefault(title, {})[condition] = score_method(method, spec, slides)
    for title, by_condition in scores.items():
        print_table(title, HEADER, _rows(by_condition, scores[usual]))


def _rows(scores: dict[str, Score | None], usual: dict[str, Score | None]) -> Iterator[list[str]]:
    ratios = {}
    for condition, ours in scores.items():
        if ours is None:
            yield [condition, "no grid", *[""] * (len(HEADER) - 2)]
            continue
        if peer := usual.get(condition):
            ratios[condition] = ours.rms / peer.rms
        yield [
            condition,
            f"{ours.located:.2%}",
            f"{ours.measured:.2%}",
            f"{ours.rms:.3f}",
            f"{ratios[condition]:.2f}" if peer else "",
            f"{ours.slope:.3f}",
            "" if ours.coverage is None else f"{ours.coverage:.1%}",
        ]
    mean = f"{geometric_mean(ratios.values()):.2f}" if ratios else ""
    yield [f"geometric mean, {len(ratios)} of {len(usual)}", "", "", "", mean, "", ""]
    if typical := [ratio for name, ratio in ratios.items() if name not in FLATTERING]:
        title = "the same, without saturation and shifted dyes"
        yield [title, "", "", "", f"{geometric_mean(typical):.2f}", "", ""]
