"""Whether a slide shows enough to tell each spot's row and column."""

import numpy as np

from spotwise.model import POSITION, Booleans
from spotwise.simulate.printing import off_lattice
from spotwise.simulate.slide import SimulatedSlide, SlideSpec

_CONTRADICTIONS = 2
"""It takes this many to rule out a shifted grid, since one spot could be a stray."""
_IN_STEP = 0.25
"""Blocks that lie within this many pitches of their places tell where their neighbours are."""


def decidable(slide: SimulatedSlide, spec: SlideSpec, *, with_layout: bool) -> Booleans:
    """For each position, whether every grid a line or two off contradicts the picture.

    A shifted grid is contradicted by a visible spot that it leaves out, and by positions that it
    puts outside the picture. A layout adds visible spots on its empty positions, and controls
    with no spot. Landmarks off the lattice are no evidence.

    Parameters
    ----------
    slide
        The simulated slide.
    spec
        What it was made from.
    with_layout
        Whether the layout is known, or only the counts of blocks and spots.
    """
    block, row, column = (slide.truth.select(POSITION).to_numpy() - 1).T
    on_lattice = ~off_lattice(spec)
    seen = slide.truth["visible"].to_numpy() & on_lattice
    kind = slide.layout.spots["kind"].to_numpy() if with_layout else np.full(spec.spots, "gene")
    x, y = slide.truth.select("x", "y").to_numpy().T
    height, width = slide.scan.shape

    def neighbour(values: Booleans, down: int, right: int) -> Booleans:
        """The value that many rows and columns on, and False beyond the block."""
        blocks = np.zeros((spec.blocks, spec.rows + 4, spec.columns + 4), bool)
        blocks[block, row + 2, column + 2] = values
        return np.asarray(blocks[block, row + 2 + down, column + 2 + right])

    settled = np.ones(spec.spots, bool)
    for down, right in (np.indices((5, 5)).reshape(2, -1).T - 2).tolist():
        if not (down or right):
            continue
        shifted_x, shifted_y = x + right * spec.pitch_x, y + down * spec.pitch_y
        against = (
            (seen & ~neighbour(kind != "empty", -down, -right))
            | (seen & (kind == "control") & ~neighbour(seen, down, right))
            | (np.abs(shifted_x - width / 2) > width / 2)
            | (np.abs(shifted_y - height / 2) > height / 2)
        )
        # Counts give no distances between blocks: they only line them up in rows and columns.
        if spec.displacement > _IN_STEP:
            group = block
        elif with_layout or (down and right):
            group = np.zeros_like(block)
        else:
            group = block // spec.block_columns if down else block % spec.block_columns
        settled &= np.bincount(group, against)[group] >= _CONTRADICTIONS
    return settled
