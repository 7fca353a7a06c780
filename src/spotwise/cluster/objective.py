"""The k-means objective: the cost of assigning genes to centres, under each distance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spotwise.cluster.distances import BY_LEVEL, as_points
from spotwise.model import Floats, Integers
from spotwise.settings.cluster import Distance


@dataclass(frozen=True)
class Objective:
    """The cost is the squared distance to a mean, or for `manhattan` the distance to a median.

    With `absolute` a point may be turned upside down. A length skips the gaps; for a correlation
    they hold the gene's mean, which favours no centre.
    """

    points: Floats
    """Float32, with 0 in the gaps."""
    with_gaps: Floats
    """The same with NaN in the gaps."""
    seen: Floats | None
    """1 for a value and 0 for a gap, if there are gaps."""
    squares: Floats
    distance: Distance

    @classmethod
    def of(cls, values: Floats, distance: Distance) -> Self:
        if distance in BY_LEVEL:
            # A common level or scale changes no cluster, and would cost float32 its digits.
            points = values - np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0).clip(1)
            points /= np.nanmax(np.abs(points)) or 1
        else:
            points = as_points(values, distance)
        with_gaps = np.ascontiguousarray(points, np.float32)
        gaps = np.isnan(with_gaps)
        seen = (~gaps).astype(np.float32) if gaps.any() else None
        points = with_gaps if seen is None else np.nan_to_num(with_gaps)
        return cls(points, with_gaps, seen, np.einsum("ij,ij->i", points, points), distance)

    def costs(self, centres: Floats) -> Floats:
        """(centres, points)."""
        centres = np.ascontiguousarray(centres, np.float32)
        if self.distance == "manhattan":
            # Loading numba would add 15% to a whole run of k-means under any other distance.
            from spotwise.cluster.cityblock import cityblock

            return cityblock(self.with_gaps, centres, False).T
        costs = (-2 * centres) @ self.points.T
        if self.distance == "absolute":
            costs = -np.abs(costs)
        lengths = centres**2
        costs += lengths.sum(axis=1, keepdims=True) if self.seen is None else lengths @ self.seen.T
        costs += self.squares
        return np.asarray(costs)

    def aligned(self, rows: Integers, centre: Floats) -> Floats:
        """These points, each turned towards the centre if its sign does not count."""
        points = self.points[rows]
        if self.distance == "absolute":
            points[points @ centre < 0] *= -1
        return points

    def counts(self, rows: Integers) -> Floats:
        """How many of these points have each column."""
        if self.seen is None:
            return np.full(self.points.shape[1], len(rows), np.float32)
        return np.asarray(self.seen[rows].sum(axis=0))

    def middle_values(self, rows: Integers) -> tuple[Floats, Floats]:
        """Each column's two middle values, which are the same if their number is odd."""
        rising = np.sort(self.with_gaps[rows].T, axis=1)
        counts, columns = self.counts(rows).astype(int), np.arange(len(rising))
        return rising[columns, (counts - 1) // 2], rising[columns, counts // 2]

    def centre(self, rows: Integers, previous: Floats) -> Floats:
        """The cheapest centre for these points, of which there is at least one."""
        if self.distance == "manhattan":
            low, high = self.middle_values(rows)
            return np.nan_to_num((low + high) / 2)
        return np.asarray(self.aligned(rows, previous).sum(axis=0) / self.counts(rows).clip(1))
