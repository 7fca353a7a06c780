"""The hypergeometric test, and the permutation correction of its P values."""

import numpy as np
from scipy.stats import hypergeom

from spotwise.model import Floats, Integers

SMALLEST = 1e-300
_MOST_KNOWN = 200_000
"""Tail probabilities that are remembered, in about 50 MB."""


def hypergeometric_tail(
    counts: Integers,
    term_sizes: Integers,
    cluster_size: Integers | int,
    background_size: Integers | int,
    known: dict[tuple[int, ...], float] | None = None,
) -> Floats:
    """For each term, the chance of `counts` or more of its genes in a random cluster.

    This is Fisher's exact test, one-sided. A chance below `SMALLEST` is given as that, never as 0.

    Parameters
    ----------
    counts
        Each term's genes in the cluster.
    term_sizes
        Each term's genes in the background.
    cluster_size, background_size
        For each term, or one for all.
    known
        Earlier results, which this call adds to. Random clusters repeat the same few cases, so it
        makes the permutation correction several times as fast.
    """
    hit = np.flatnonzero(counts)
    columns = np.broadcast_arrays(counts - 1, background_size, term_sizes, cluster_size)
    cases = list(zip(*(column[hit].tolist() for column in columns), strict=True))
    if known is None:
        known = {}
    elif len(known) > _MOST_KNOWN:
        known.clear()
    if new := list(set(cases).difference(known)):
        tails = hypergeom.sf(*np.transpose(new)).clip(SMALLEST, 1)
        known.update(zip(new, tails.tolist(), strict=True))
    p_values = np.ones(len(counts))
    p_values[hit] = [known[case] for case in cases]
    return p_values


def westfall_young(p_values: Floats, smallest: Floats) -> Floats:
    """Westfall and Young's min-P correction.

    The real cluster counts as one more draw, so that no result is 0.

    Parameters
    ----------
    p_values
        Those of the real cluster.
    smallest
        The smallest P value of each random cluster.
    """
    # Equal chances that were summed in another way must still tie.
    as_good = np.searchsorted(np.sort(smallest), p_values * (1 + 1e-9), side="right")
    return np.asarray((as_good + 1) / (len(smallest) + 1))
