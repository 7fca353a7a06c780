"""The layout of a simulated slide, and where its spots really land."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from spotwise.model import POSITION, Array, Block, BlockGeometry, Booleans, Floats, Integers, Layout
from spotwise.simulate.spec import PIXEL_SIZE, SlideSpec

LABEL_PITCHES = 12
"""The room below the blocks that a barcode takes."""
LETTERING_PITCHES = 9
"""The room to the right of the blocks that a serial number and its barcode take."""
REFERENCE_PITCHES = 5
"""The room on either side of the blocks that reference spots take."""
_LAYOUT_ORIGIN = 2000.0
"""In µm. As in real layouts, it has nothing to do with where the scan starts."""


@dataclass(frozen=True)
class Placement:
    x: Floats
    y: Floats
    shape: tuple[int, int]
    """Height and width of the picture."""


def _block_heights(spec: SlideSpec) -> Integers:
    return np.resize(np.repeat(spec.heights, spec.block_columns), spec.blocks)


def present(spec: SlideSpec) -> Booleans:
    """Which positions exist, out of those that blocks of the full `spec.rows` would have."""
    return np.repeat(np.arange(spec.rows) < _block_heights(spec)[:, None], spec.columns)


def from_start(lines: tuple[int, ...], count: int) -> list[int]:
    """Numbers of rows or columns, with those counted from the end (-1 is the last) from 1."""
    return [line if line > 0 else count + 1 + line for line in lines]


def positions(spec: SlideSpec) -> pl.DataFrame:
    """`block row column` of every position, in that order."""
    indices = np.indices((spec.blocks, spec.rows, spec.columns), np.int32).reshape(3, -1) + 1
    return pl.DataFrame(dict(zip(POSITION, indices[:, present(spec)], strict=True)))


def first_replicate(spec: SlideSpec) -> Integers:
    """For each position, the index of the first that holds the same gene."""
    block = pl.lit(1) if spec.duplicate_blocks else pl.col("block")
    table = (
        positions(spec)
        .with_row_index()
        .with_columns(block=block, column=(pl.col("column") - 1) // spec.replicates)
    )
    return table.select(pl.col("index").min().over(POSITION)).to_series().to_numpy().astype(int)


def name_spots(spec: SlideSpec, rng: np.random.Generator) -> tuple[pl.DataFrame, Booleans]:
    """Choose `id name kind` of each position, and whether anything is printed there."""
    shape = (spec.blocks, spec.rows, spec.columns)
    skipped, control = np.zeros(shape, bool), np.zeros(shape, bool)
    skipped[:, [row - (row > 0) for row in spec.unprinted_rows]] = True
    skipped[:, -1, max(spec.columns - spec.last_row_missing, 0) :] = True
    if spec.landmarks:
        control[:, 0, :2] = control[:, 0, -1] = control[:, -1, 0] = True
    if spec.landmark_frame:
        control[:, [0, -1], ::3] = control[:, ::3, [0, -1]] = True
        # One corner differs from the others, which tells how the slide lies.
        control[:, [0, -1], -1] = control[:, 0, :3] = control[:, :2, 0] = True
    reserved = np.zeros(shape, bool)
    for row in from_start(spec.landmark_rows, spec.rows):
        reserved[:, row - 1] = control[:, row - 1, [0, -1]] = True
    exists = present(spec)
    skipped, control, reserved = (mask.ravel()[exists] for mask in (skipped, control, reserved))
    control &= ~skipped
    first = first_replicate(spec)
    empty = ((rng.random(spec.spots) < spec.empty)[first] | reserved) & ~control
    listed = empty | (skipped & spec.unprinted_listed)
    kind = pl.Series(["gene", "empty", "control"]).gather(listed + 2 * control)
    identifier = pl.col("kind").replace_strict(
        {"empty": "EMPTY", "control": "CONTROL"},
        default=pl.format("G{}", pl.Series(first + 1)),
    )
    spots = kind.to_frame("kind").select(id=identifier, name=identifier, kind="kind")
    return spots, ~(empty | skipped)


def _block_origins(spec: SlideSpec) -> tuple[Floats, Floats]:
    counts = (spec.array_rows, spec.array_columns, spec.block_rows, spec.block_columns)
    array_row, array_column, block_row, block_column = np.indices(counts).reshape(4, -1)
    width, height = spec.columns + spec.block_gap, spec.rows + spec.block_gap
    wider = spec.array_gap - spec.block_gap
    x = block_column * width + array_column * (spec.block_columns * width + wider)
    short = np.cumsum([0, *(spec.rows - rows for rows in spec.heights)])
    y = block_row * height - short[block_row]
    y += array_row * (spec.block_rows * height - short[-1] + wider)
    return x * spec.pitch_x, y * spec.pitch_y


def make_layout(spec: SlideSpec, spots: pl.DataFrame) -> Layout:
    """The layout as a printer would write it, knowing nothing of its own errors."""
    sizes = [PIXEL_SIZE * length for length in (spec.pitch_x, spec.pitch_y, spec.diameter)]
    origins = np.round(np.column_stack(_block_origins(spec)) * PIXEL_SIZE + _LAYOUT_ORIGIN)
    blocks = tuple(
        Block(number, int(rows), spec.columns, BlockGeometry(x, y, *sizes))
        for number, ((x, y), rows) in enumerate(
            zip(origins.tolist(), _block_heights(spec), strict=True), 1
        )
    )
    table = positions(spec).hstack(spots.select("id", "name", "kind"))
    return Layout(blocks, table, staggered=spec.stagger is not None)


def off_lattice(spec: SlideSpec) -> Booleans:
    """Which positions hold a landmark that the printer puts down apart from the lattice."""
    rows = from_start(spec.landmark_rows, spec.rows) if spec.landmark_offset else []
    moved = pl.col("row").is_in(rows) & pl.col("column").is_in([1, spec.columns])
    return positions(spec).select(moved).to_series().to_numpy()


def _drift(count: int, drift: float) -> Floats:
    """How far each line lies from its place, in pitches. The steps grow ever faster."""
    steps = 1 + drift * np.linspace(0, 1, count - 1) ** 2
    return np.append(0, np.cumsum(steps * steps.size / steps.sum() - 1))


def _warp(spec: SlideSpec, points: Array, rng: np.random.Generator) -> Array:
    """A displacement of each point: a sum of waves longer than the print, along each axis."""
    size = max(np.ptp(points.real), np.ptp(points.imag), spec.pitch)
    frequency = rng.uniform(2, 5, (2, 3, 1)) * np.exp(2j * np.pi * rng.random((2, 3, 1))) / size
    waves = np.sin((points * frequency).real + rng.uniform(0, 2 * np.pi, (2, 3, 1))).sum(axis=1)
    waves -= waves.mean(axis=1, keepdims=True)
    x, y = spec.distortion * waves / np.abs(waves).max(axis=1, keepdims=True).clip(1e-9)
    return np.asarray(x * spec.pitch_x + 1j * y * spec.pitch_y)


def place_spots(
    spec: SlideSpec, rng: np.random.Generator, printer: np.random.Generator
) -> Placement:
    """The centre of every position, and a picture that holds them all.

    Parameters
    ----------
    spec
        The slide.
    rng
        Draws what is this slide's own: each spot's error, and the margins.
    printer
        Draws what the slides of a print share: the places of blocks and landmarks, and the warp.
    """
    (warping,) = printer.spawn(1)
    row, column = np.indices((spec.rows, spec.columns), float).reshape(2, -1)
    if spec.stagger:
        half = 0.5 if spec.stagger.endswith("+") else -0.5
        moved, line = (column, row) if spec.stagger.startswith("rows") else (row, column)
        moved += half * (line % 2)
    row += np.repeat(_drift(spec.rows, spec.drift_y), spec.columns)
    column += np.tile(_drift(spec.columns, spec.drift_x), spec.rows)

    def along(origins: Floats, steps: Floats, pitch: float) -> Floats:
        pins = printer.uniform(-spec.displacement, spec.displacement, (spec.blocks, 1))
        jitter = spec.jitter * rng.standard_normal((spec.blocks, steps.size)).clip(-3, 3)
        return np.ravel(origins[:, None] + (steps + pins + jitter) * pitch)

    left, top = _block_origins(spec)
    points = along(left, column, spec.pitch_x) + 1j * along(top, row, spec.pitch_y)
    points = points[present(spec)]
    if spec.distortion:
        points += _warp(spec, points, warping)
    if spec.landmark_offset:
        moved_by = spec.landmark_offset * spec.pitch * warping.uniform(0.4, 1, spec.spots)
        # Roughly up in the upper half and down in the lower, so that outer ones move outward.
        heading = warping.normal(np.pi / 2, 0.5, spec.spots)
        outward = np.where(positions(spec)["row"].to_numpy() <= spec.rows / 2, -1, 1)
        points += off_lattice(spec) * outward * moved_by * np.exp(1j * heading)
    points = points * spec.scale * np.exp(1j * np.radians(spec.rotation))
    # Unequal margins, so that the picture's centre is no clue to the grid's.
    before, after = spec.margin * rng.uniform(0.7, 1.3, (2, 2)) * (spec.pitch_x, spec.pitch_y)
    beside = bool(spec.reference_spots) * REFERENCE_PITCHES * spec.pitch_x
    before[0] += beside
    after[0] += beside + spec.lettering * LETTERING_PITCHES * spec.pitch_x
    x = points.real - points.real.min() + before[0]
    y = points.imag - points.imag.min() + before[1]
    height = y.max() + after[1] + spec.label * LABEL_PITCHES * spec.pitch_y
    return Placement(x, y, (int(height) + 1, int(x.max() + after[0]) + 1))
