"""Slides with the faults of real scans: one at a time by name, or mixed at random."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spotwise.model import Layout
from spotwise.settings.image import GridSettings
from spotwise.simulate.decidable import decidable
from spotwise.simulate.printing import off_lattice
from spotwise.simulate.slide import CONDITIONS, SimulatedSlide, SlideSpec, simulate_slide

_PLAIN = SlideSpec(block_rows=2, block_columns=2, rows=12, columns=14)
_ONE_BLOCK = replace(_PLAIN, block_rows=1, block_columns=1, channels=1, pitch_x=22, pitch_y=22)
_DARK = {
    name: getattr(CONDITIONS["dark"], name)
    for name in (
        *("channels", "dark", "brightness", "background", "background_spread"),
        *("mottle", "gain", "multiplicative_noise"),
    )
}
_WELLS: dict[str, Any] = {
    "landmark_frame": True,
    "empty": 0.0,
    "block_gap": 8.0,
    "channels": 1,
}
_GROUPS: dict[str, Any] = {
    "block_rows": 3,
    "rows": 4,
    "columns": 4,
    "block_gap": 0.5,
    "displacement": 0.04,
    "replicates": 2,
    "channels": 1,
}

HARD_CONDITIONS: dict[str, SlideSpec] = {
    "halos": replace(_ONE_BLOCK, halo=0.8, brightness=2500, brightness_spread=1.8, blank=0.3),
    "textured": replace(_PLAIN, blotches=0.15, mottle=0.08, stripes=0.04),
    "clipped": replace(_PLAIN, bits=8, black_level=1100, brightness=4000),
    "jpeg": replace(_PLAIN, bits=8, jpeg_quality=75, black_level=800, brightness=8000),
    "drifting": replace(_PLAIN, block_rows=1, block_columns=3, rows=28, columns=12, drift_y=0.25),
    "warped": replace(_PLAIN, distortion=0.6),
    "lettered": replace(_PLAIN, lettering=True),
    "reference_spots": replace(_ONE_BLOCK, reference_spots=8, well=0.5),
    "cluttered": replace(_PLAIN, stray_spots=0.03, fibres=0.01, dust=0.1),
    "off_lattice": replace(
        _ONE_BLOCK, rows=25, columns=10, landmark_rows=(1, 9, 17, -1), landmark_offset=1.0
    ),
    "wells": replace(_PLAIN, rows=17, columns=17, blank=0.98, **_WELLS),
    "chequerboard": replace(_PLAIN, chequerboard=True),
    "groups": replace(_PLAIN, block_columns=6, group_rows=(1, 4, 1), blank=0.3, **_GROUPS),
    "filled": replace(
        _ONE_BLOCK, rows=22, columns=18, diameter=15, diameter_spread=0.08, margin=0.5, **_DARK
    ),
    "blank_lines": replace(_PLAIN, blank_rows=(-2, -1), blank_columns=(4,)),
    "fading": replace(_PLAIN, fading=50),
    "duplicates": replace(_PLAIN, replicates=2, duplicate_blocks=True),
}
ALL_CONDITIONS = CONDITIONS | HARD_CONDITIONS


@dataclass(frozen=True)
class HardSlide(SimulatedSlide):
    """Its truth also has `decidable` (what is known settles this spot's row and column) and
    `off_lattice` (a landmark that was printed apart from the lattice)."""

    spec: SlideSpec
    faults: tuple[str, ...]
    """Keys of `FAULTS`."""
    given_layout: Layout | None
    grid_settings: GridSettings
    """What its owner would give: the layout, or else the counts of blocks and spots."""


Fault = Callable[[SlideSpec, np.random.Generator], dict[str, Any]]
"""Draws the fields to change in a slide."""


def _some_lines(count: int, rng: np.random.Generator) -> tuple[int, ...]:
    """None, one or two at an end, or one inside."""
    choices = [(), (-1,), (1,), (-2, -1), (int(rng.integers(2, count)),)]
    return choices[rng.integers(len(choices))] if count > 5 else ()


def _magnified(spec: SlideSpec, rng: np.random.Generator) -> dict[str, Any]:
    """One block of large spots, beside which dust and the grain of the slide are tiny."""
    zoom = rng.uniform(35, 55) / spec.pitch
    sizes = {name: zoom * getattr(spec, name) for name in ("pitch_x", "pitch_y", "diameter")}
    counts = {"rows": int(rng.integers(18, 26)), "columns": int(rng.integers(11, 15))}
    return sizes | counts | {"block_rows": 1, "block_columns": 1, "dust": 0.3, "channels": 1}


def _clipped(spec: SlideSpec, rng: np.random.Generator) -> dict[str, Any]:
    """Pictures are exported with the spots made bright, and a black background."""
    if spec.dark:
        return {"bits": 8, "background": rng.uniform(62_000, 66_000)}
    black = spec.background * rng.uniform(0.8, 1.5)
    return {"bits": 8, "black_level": black, "brightness": rng.uniform(3000, 12_000)}


def _drifting(spec: SlideSpec, rng: np.random.Generator) -> dict[str, Any]:
    return {
        str(rng.choice(["drift_x", "drift_y"])): rng.choice([-0.6, 1]) * rng.uniform(0.08, 0.25)
    }


# Each is applied in this order, so that the later can build on the earlier.
FAULTS: dict[str, Fault] = {
    "magnified": _magnified,
    "groups": lambda _, rng: (
        _GROUPS
        | {
            "block_columns": int(rng.integers(6, 10)),
            "rows": 6,
            "group_rows": [(1, 6, 1), (2, 6, 2), ()][rng.integers(3)],
        }
    ),
    "wells": lambda _, rng: (
        _WELLS | {"blank": rng.uniform(0.9, 1), "block_gap": rng.uniform(4, 10)}
    ),
    "off_lattice": lambda spec, rng: {
        "landmark_rows": (1, spec.rows // 2, -1) if spec.rows > 12 else (1, -1),
        "landmark_offset": rng.uniform(0.4, 1),
        "block_gap": spec.block_gap + 2,
    },
    "sparse": lambda _, rng: {"blank": rng.uniform(0.6, 0.88)},
    "fading": lambda _, rng: {"fading": rng.uniform(5, 60)},
    "chequerboard": lambda *_: {"chequerboard": True},
    "blank_lines": lambda spec, rng: {
        "blank_rows": _some_lines(spec.rows, rng) or (-1,),
        "blank_columns": _some_lines(spec.columns, rng),
    },
    "duplicates": lambda _, rng: {
        "replicates": int(rng.integers(2, 4)),
        "duplicate_blocks": bool(rng.random() < 0.5),
    },
    "dark": lambda *_: _DARK,
    "faint": lambda spec, rng: {"brightness": spec.brightness / rng.uniform(3, 6)},
    "tilted": lambda _, rng: {"rotation": rng.choice([-1, 1]) * rng.uniform(1, 4)},
    "drifting": _drifting,
    "warped": lambda _, rng: {"distortion": rng.uniform(0.2, 0.6)},
    "halos": lambda spec, rng: {
        "halo": rng.uniform(0.3, 0.9),
        "halo_width": rng.uniform(0.35, 0.7),
        "brightness_spread": rng.uniform(1.3, 1.8),
    },
    "textured": lambda spec, rng: {
        name: rng.uniform(0.3, 1) * most * (0.06 if spec.dark else 1)
        for name, most in (("blotches", 0.18), ("mottle", 0.1), ("stripes", 0.05))
    },
    "clipped": _clipped,
    "jpeg": lambda spec, rng: _clipped(spec, rng) | {"jpeg_quality": int(rng.integers(60, 96))},
    "filled": lambda _, rng: {"margin": rng.uniform(0.5, 0.8)},
    "lettered": lambda *_: {"lettering": True},
    "reference_spots": lambda spec, rng: {
        "reference_spots": int(rng.integers(4, 9)),
        "well": 0.0 if spec.dark else rng.uniform(0, 0.6),
    },
    "cluttered": lambda _, rng: {
        "stray_spots": rng.uniform(0.005, 0.03),
        "fibres": rng.uniform(0, 0.01),
        "dust": rng.uniform(0.02, 0.15),
        "smears": rng.uniform(0, 0.002),
    },
}
_EXCLUSIVE = (
    {"groups", "wells", "off_lattice", "chequerboard"},
    {"groups", "wells", "blank_lines"},
    {"groups", "wells", "magnified"},
    {"groups", "wells", "sparse", "chequerboard"},
    {"wells", "fading"},
    {"sparse", "fading", "faint"},
    {"chequerboard", "duplicates"},
    {"faint", "clipped", "jpeg"},
    {"faint", "textured"},
    {"filled", "lettered"},
    {"filled", "reference_spots"},
    {"groups", "drifting"},
)
"""A slide has at most one of each set: together they contradict, or leave nothing to see."""
_NEED_LAYOUT = {"groups", "wells", "off_lattice"}


def _random_print(rng: np.random.Generator) -> SlideSpec:
    """A slide with no special fault, and 200 to 2,000 spots."""
    while True:
        block_rows, block_columns = rng.choice([1, 1, 2, 2, 3, 4], 2).tolist()
        rows, columns = rng.integers(6, 29, 2).tolist()
        if 200 <= block_rows * block_columns * rows * columns <= 2000:
            break
    pitch = rng.uniform(10, 24)
    return SlideSpec(
        block_rows=block_rows,
        block_columns=block_columns,
        rows=rows,
        columns=columns,
        pitch_x=pitch,
        pitch_y=pitch * rng.choice([1, rng.uniform(0.9, 1.15)]),
        diameter=pitch * rng.uniform(0.4, 0.68),
        diameter_spread=rng.uniform(0.05, 0.2),
        block_gap=rng.uniform(1, 3.5),
        margin=rng.uniform(2, 5),
        empty=rng.uniform(0, 0.06),
        blank=rng.uniform(0, 0.4),
        rotation=rng.normal(0, 0.4),
        scale=rng.uniform(0.98, 1.02),
        displacement=rng.uniform(0.03, 0.25),
        jitter=rng.uniform(0.02, 0.05),
        doughnuts=rng.choice([0, 0.05, 0.5]),
        channels=int(rng.integers(1, 3)),
        brightness=rng.uniform(1500, 4000),
    )


def random_hard_slide(seed: int) -> HardSlide:
    """A small slide with two to five of the `FAULTS`, at about the strengths of real scans.

    Parameters
    ----------
    seed
        The same seed gives the same slide.
    """
    rng = np.random.default_rng([seed, 2])
    spec, wanted = _random_print(rng), rng.integers(2, 6)
    chosen: set[str] = set()
    for name in rng.permutation(list(FAULTS)).tolist():
        if len(chosen) < wanted and not any(
            name in rivals and rivals & chosen for rivals in _EXCLUSIVE
        ):
            chosen.add(name)
    faults = tuple(name for name in FAULTS if name in chosen)
    for name in faults:
        spec = replace(spec, **FAULTS[name](spec, rng))
    with_layout = bool(chosen & _NEED_LAYOUT or rng.random() < 0.35)
    slide = simulate_slide(spec, seed)
    truth = slide.truth.with_columns(
        decidable=decidable(slide, spec, with_layout=with_layout), off_lattice=off_lattice(spec)
    )
    counts = GridSettings(
        blocks=f"{spec.block_rows}x{spec.block_columns}", spots=f"{spec.rows}x{spec.columns}"
    )
    given = (slide.layout, GridSettings()) if with_layout else (None, counts)
    return HardSlide(slide.scan, slide.layout, truth, spec, faults, *given)
