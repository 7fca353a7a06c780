"""External validation: agreement between two clusterings of the same genes.

Each gene in cluster 0 counts as a cluster of its own.
"""

import logging

import numpy as np
import polars as pl

from spotwise.errors import SpotwiseError
from spotwise.model import Integers

log = logging.getLogger(__name__)


def summary(name: str, clusters: pl.DataFrame, quality: pl.DataFrame) -> pl.DataFrame:
    """A clustering's row in a comparison of clusterings.

    Parameters
    ----------
    name
        What the row is called.
    clusters
        A table with the column `cluster`.
    quality
        The clustering's quality table.
    """
    labels = clusters["cluster"]
    return quality.tail(1).select(
        pl.lit(name).alias("clustering"),
        pl.lit(labels.filter(labels > 0).n_unique()).alias("clusters"),
        pl.lit((labels > 0).sum()).alias("clustered"),
        pl.lit((labels == 0).sum()).alias("unclustered"),
        pl.col("^(homogeneity_.*|separation_.*|silhouette)$").cast(pl.Float64),
    )


def known_labels(ids: pl.Series, known: pl.DataFrame) -> pl.Series:
    """The known class of each id as a number, or null.

    Letter case is ignored unless that makes two known ids one.

    Parameters
    ----------
    ids
        The ids that were clustered.
    known
        `id cluster`, with distinct ids.
    """
    folded = known.with_columns(pl.col("id").str.to_uppercase())
    folded = folded.filter(pl.col("id").is_unique())
    exact, loose = (
        names.replace_strict(table["id"], table["cluster"], default=None, return_dtype=pl.Int64)
        for names, table in ((ids, known), (ids.str.to_uppercase(), folded))
    )
    labels = exact.fill_null(loose)
    if labels.count() < 2:
        raise SpotwiseError(
            f"{labels.count()} of its ids, which are like `{known['id'][0]}`, are among those "
            f"clustered, which are like `{ids[0]}`; use the same kind of id"
        )
    log.info("%d of %d rows have a known label.", labels.count(), len(labels))
    return labels


def agreement(known: pl.Series, found: pl.Series) -> dict[str, float]:
    """The Jaccard, Minkowski and adjusted Rand scores, over the rows whose class is known.

    Parameters
    ----------
    known
        Each gene's known class.
    found
        Each gene's cluster.
    """
    a, b = known.drop_nulls().to_numpy(), found.filter(known.is_not_null()).to_numpy()
    scores = {score.__name__: score(a, b) for score in (jaccard, minkowski, adjusted_rand)}
    return {"labelled": len(a), **scores}


def adjusted_rand(a: Integers, b: Integers) -> float:
    """The adjusted Rand index (Hubert and Arabie 1985): 1 is identity, and 0 is chance.

    Parameters
    ----------
    a, b
        Each gene's cluster in the two clusterings.
    """
    both, in_a, in_b = _mates(a, b)
    chance = in_a * in_b / max(len(a) * (len(a) - 1) // 2, 1)
    most = (in_a + in_b) / 2
    return 1.0 if most == chance else (both - chance) / (most - chance)


def jaccard(a: Integers, b: Integers) -> float:
    """The Jaccard index: of the pairs that either clustering joins, the share that both do.

    Parameters
    ----------
    a, b
        Each gene's cluster in the two clusterings.
    """
    both, in_a, in_b = _mates(a, b)
    return both / (in_a + in_b - both) if in_a + in_b else 1.0


def minkowski(known: Integers, found: Integers) -> float:
    """The Minkowski score: the root of the disputed pairs over the known pairs. 0 is perfect.

    Parameters
    ----------
    known
        Each gene's known class.
    found
        Each gene's cluster.
    """
    both, in_known, in_found = _mates(known, found)
    return float(np.sqrt((in_known + in_found - 2 * both) / in_known)) if in_known else np.nan


def _mates(a: Integers, b: Integers) -> tuple[int, int, int]:
    """How many pairs share a cluster in both, in `a`, and in `b`."""
    a, b = np.asarray(a, np.int64), np.asarray(b, np.int64)
    joint = (a * (b.max(initial=0) + 1) + b)[(a > 0) & (b > 0)]
    return _pairs(joint), _pairs(a[a > 0]), _pairs(b[b > 0])


def _pairs(labels: Integers) -> int:
    sizes = np.unique(labels, return_counts=True)[1]
    return int(np.sum(sizes * (sizes - 1) // 2))
