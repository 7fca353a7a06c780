"""Scans that lie turned or mirrored. Points are moved, never pixels."""

from dataclasses import dataclass

import numpy as np

from spotwise.image.grid.lattice import Lattice
from spotwise.model import Floats


@dataclass(frozen=True)
class Orientation:
    matrix: Floats
    shift: Floats
    shape: tuple[int, int]
    """Of the picture when upright."""

    def upright(self, xy: Floats) -> Floats:
        return np.asarray(xy @ self.matrix + self.shift)

    def stored(self, xy: Floats) -> Floats:
        return np.asarray((xy - self.shift) @ self.matrix.T)

    def lattice(self, stored: Lattice) -> Lattice:
        basis, stagger = stored.basis @ self.matrix, stored.stagger
        if self.matrix[0, 0] == 0:
            basis = basis[::-1]
            stagger = None if stagger is None else "columns" if stagger == "rows" else "rows"
        return Lattice(basis * np.sign(basis.diagonal())[:, None], stagger, stored.offset)


def orientation(shape: tuple[int, int], turn: int, mirror: bool) -> Orientation:
    matrix = np.linalg.matrix_power(np.array([[0.0, 1.0], [-1.0, 0.0]]), turn // 90)
    if mirror:
        matrix = matrix * [-1, 1]
    far = (np.array(shape[::-1]) - 1) @ matrix
    width, height = np.abs(far).astype(int) + 1
    return Orientation(matrix, np.maximum(-far, 0), (int(height), int(width)))


def advice(fitting: list[tuple[int, bool]]) -> str:
    """What to tell a user whose scan fits only with one of these values of `turn` and `mirror`."""
    values = "; or ".join(
        f"`turn` {turn} and `mirror` {str(mirror).lower()}" for turn, mirror in fitting
    )
    choose = (
        " The picture cannot tell these apart: choose the one that brings block 1 to the top left."
        if len(fitting) > 1
        else ""
    )
    return (
        f"the layout fits only if the scan is turned or mirrored. Set {values}, in this slide's "
        f"row of the sample sheet, or under `grid` for all slides.{choose} If the scan is upright, "
        "check the layout or the counts (rows x columns)."
    )
