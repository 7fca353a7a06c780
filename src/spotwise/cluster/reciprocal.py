"""Average and Ward linkage with no distance matrix, by rounds of reciprocal nearest neighbours.

Both follow from the clusters' means: the mean correlation between two clusters is the dot product
of their mean unit vectors. In both, a merge brings no cluster closer to a third. So two clusters
that are each other's nearest can merge at once, and a cluster's distance to a neighbour that has
since merged is still a lower bound on its distance to any other (Murtagh 1983).
"""

import numpy as np

from spotwise.cluster.merges import by_height
from spotwise.model import Floats, Integers
from spotwise.threads import chunks

_PAIRS_AT_ONCE = 1 << 23
_FAR = 1e30
_UNKNOWN = -1


def average_merges(unit_rows: Floats) -> Floats:
    """The linkage matrix of average linkage, with 1 - the dot product as the distance.

    Parameters
    ----------
    unit_rows
        Complete rows of length 1.
    """
    return by_height(*_agglomerate(_ClusterMeans(unit_rows, ward=False)))


def ward_merges(points: Floats) -> Floats:
    """The linkage matrix of Ward's method.

    Parameters
    ----------
    points
        Complete rows.
    """
    points = points - points.mean(axis=0)
    scale = np.abs(points).max() or 1.0
    pairs, costs = _agglomerate(_ClusterMeans(points / scale, ward=True))
    return by_height(pairs, 2 * scale * np.sqrt(costs))


class _ClusterMeans:
    """The clusters, one to a slot. float32 only shortlists neighbours; float64 picks them."""

    def __init__(self, points: Floats, *, ward: bool) -> None:
        n, columns = points.shape
        self.ward = ward
        self.means, self.sizes = np.array(points, order="C"), np.ones(n)
        self.alive = np.ones(n, bool)
        # More than rounding can add to a float32 dot product, relative to the squared lengths.
        self._slack = 2 * (columns + 8) * float(np.finfo(np.float32).eps)
        self._float32 = np.ones((n, columns + 2), np.float32)
        self._scores = np.empty(max(min(_PAIRS_AT_ONCE, n * n), n), np.float32)
        self._update_float32(np.arange(n))

    def merge(self, into: Integers, gone: Integers) -> None:
        self.sizes[into] += self.sizes[gone]
        share = (self.sizes[gone] / self.sizes[into])[:, None]
        self.means[into] += share * (self.means[gone] - self.means[into])
        self._update_float32(into)
        self.alive[gone], self._float32[gone, -2] = False, _FAR

    def keep(self, slots: Integers) -> None:
        self.means, self.sizes = self.means[slots], self.sizes[slots]
        self.alive, self._float32 = self.alive[slots], self._float32[slots]

    def nearest(self, slots: Integers) -> tuple[Integers, Floats]:
        """Each one's nearest cluster, the first of equals, and the cost of merging with it."""
        rows, bounds = np.arange(len(slots)), self._lower_bounds(slots)
        bounds[rows, slots] = np.inf
        best = bounds.argmin(axis=1)
        costs = self._costs(slots, best)
        bounds[rows, best] = np.inf
        for row in np.flatnonzero(bounds.min(axis=1) <= costs):
            bounds[row, best[row]] = -np.inf
            rivals = np.flatnonzero(bounds[row] <= costs[row])
            exact = self._costs(np.full(len(rivals), slots[row]), rivals)
            best[row], costs[row] = rivals[exact.argmin()], exact.min()
        return best, costs

    def _update_float32(self, slots: Integers) -> None:
        means = self.means[slots]
        squares = np.einsum("ij,ij->i", means, means) if self.ward else 1
        self._float32[slots, :-2], self._float32[slots, -2] = means, squares * (1 - self._slack) / 2

    def _lower_bounds(self, slots: Integers) -> Floats:
        # (-a, 1, |a|²/2) . (b, |b|²/2, 1) is half the squared distance from a to b.
        queries = -self._float32[slots]
        queries[:, -2], queries[:, -1] = 1, self._float32[slots, -2]
        bounds = self._scores[: len(slots) * len(self.sizes)].reshape(len(slots), -1)
        np.matmul(queries, self._float32.T, out=bounds)
        if self.ward:
            inverse = (1 / self.sizes).astype(np.float32)
            for size in np.unique(inverse[slots]):
                weights = 1 / (inverse + size)
                for row in np.flatnonzero(inverse[slots] == size):
                    bounds[row] *= weights
        return bounds

    def _costs(self, first: Integers, second: Integers) -> Floats:
        a, b = self.means[first], self.means[second]
        if not self.ward:
            return np.asarray(1 - np.einsum("ij,ij->i", a, b))
        a -= b
        weights = 0.5 / (1 / self.sizes[first] + 1 / self.sizes[second])
        return np.asarray(np.einsum("ij,ij->i", a, a) * weights)


def _agglomerate(clusters: _ClusterMeans) -> tuple[Integers, Floats]:
    n = len(clusters.sizes)
    pairs, heights, done = np.empty((n - 1, 2), int), np.empty(n - 1), 0
    nodes, neighbours, costs = np.arange(n), np.full(n, _UNKNOWN), np.full(n, -np.inf)
    searched = np.arange(n)
    while done < n - 1:
        for part in chunks(len(searched), max(_PAIRS_AT_ONCE // len(nodes), 1)):
            slots = searched[part]
            neighbours[slots], costs[slots] = clusters.nearest(slots)
        into, gone = _reciprocal(neighbours, costs)
        joins = np.arange(done, done + len(into))
        pairs[joins, 0], pairs[joins, 1], heights[joins] = nodes[into], nodes[gone], costs[into]
        nodes[into], done = n + joins, done + len(into)
        clusters.merge(into, gone)

        merged = ~clusters.alive
        merged[into] = True
        neighbours[merged | merged[neighbours]] = _UNKNOWN
        if n - done < 0.9 * len(nodes):
            kept, new_slots = np.flatnonzero(clusters.alive), np.cumsum(clusters.alive) - 1
            neighbours = np.where(neighbours == _UNKNOWN, _UNKNOWN, new_slots[neighbours])[kept]
            nodes, costs = nodes[kept], costs[kept]
            clusters.keep(kept)

        # A cluster that everything points at grows by one gene a round. To search again for all
        # of them each time would take cubic time, so a round searches in step with its merges.
        searched = np.flatnonzero(clusters.alive & (neighbours == _UNKNOWN))
        if len(searched) > (budget := 4 * len(into) + 8):
            searched = searched[np.argpartition(costs[searched], budget)[:budget]]
    return pairs, heights


def _reciprocal(neighbours: Integers, costs: Floats) -> tuple[Integers, Integers]:
    """Disjoint pairs of a cluster and its nearest, where that one has nothing nearer."""
    ready = np.flatnonzero((neighbours != _UNKNOWN) & (costs <= costs[neighbours]))
    taken: set[int] = set()
    into = []
    for slot, neighbour in zip(ready.tolist(), neighbours[ready].tolist(), strict=True):
        if slot not in taken and neighbour not in taken:
            taken.update((slot, neighbour))
            into.append(slot)
    return np.array(into, int), neighbours[into]
