"""Expression profiles as vectors: centring, scaling and correlation."""

import numpy as np

from spotwise.model import Floats, Integers


def centred(values: Floats) -> Floats:
    """Each row less its mean, with 0 in the gaps.

    Parameters
    ----------
    values
        (genes, samples), with NaN where a value is missing.
    """
    seen = np.isfinite(values)
    filled = np.where(seen, values, 0)
    means = filled.sum(axis=1, keepdims=True) / np.maximum(seen.sum(axis=1, keepdims=True), 1)
    return np.where(seen, filled - means, 0)


def unit(rows: Floats) -> Floats:
    """Rows scaled to length 1. A row of zeros stays.

    Parameters
    ----------
    rows
        (genes, samples).
    """
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


def shapes(values: Floats) -> Floats:
    """Centred unit rows: the dot product of two complete ones is their Pearson correlation.

    Parameters
    ----------
    values
        (genes, samples), with NaN where a value is missing.
    """
    return unit(centred(values))


def cluster_sums(rows: Floats, labels: Integers) -> Floats:
    """(clusters, samples): the sum of the rows labelled 1, 2 and so on.

    Parameters
    ----------
    rows
        (genes, samples).
    labels
        Each gene's cluster, or 0 for none.
    """
    count, width = labels.max(initial=0) + 1, rows.shape[1]
    cells = labels.astype(np.intp)[:, None] * width + np.arange(width)
    return np.bincount(cells.ravel(), rows.ravel(), count * width).reshape(count, width)[1:] * 1.0


def correlations(genes: Floats, seen: Floats, centres: Floats) -> Floats:
    """(genes, centres): Pearson correlations, over the samples that each gene has.

    Parameters
    ----------
    genes, centres
        Rows as `shapes` gives them.
    seen
        (genes, samples): 1 for a value and 0 for a gap.
    """
    products = genes @ centres.T
    gappy = np.flatnonzero(seen.min(axis=1) == 0)
    mask = seen[gappy]
    squares = mask @ (centres**2).T - (mask @ centres.T) ** 2 / mask.sum(axis=1, keepdims=True)
    products[gappy] /= np.sqrt(np.maximum(squares, 1e-6))
    return np.clip(products, -1, 1, out=products)
