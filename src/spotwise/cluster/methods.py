"""The one interface of the clustering methods."""

from collections.abc import Callable

from spotwise.cluster import (
    auto,
    cast,
    click,
    divisive,
    greedy,
    hcs,
    herwig,
    hierarchical,
    kmeans,
    som,
)
from spotwise.model import Floats, Partition
from spotwise.settings.cluster import ClusterSettings, Method

_METHODS: dict[Method, Callable[[Floats, ClusterSettings], Partition]] = {
    "auto": auto.partition,
    "hierarchical": hierarchical.partition,
    "divisive": divisive.partition,
    "kmeans": kmeans.partition,
    "greedy_kmeans": greedy.partition,
    "herwig": herwig.partition,
    "cast": cast.partition,
    "hcs": hcs.partition,
    "click": click.partition,
    "som": som.partition,
}


def run_method(values: Floats, settings: ClusterSettings) -> Partition:
    """Cluster the rows by the method that the settings name.

    Parameters
    ----------
    values
        One row or more of float64, with NaN where missing. Each has a defined distance.
    settings
        The method and its options.
    """
    return _METHODS[settings.method](values, settings)
