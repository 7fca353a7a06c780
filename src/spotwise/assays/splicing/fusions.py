"""Signs of a fusion in one sample: a step along a gene, or a junction probe that lights up."""

import numpy as np
import polars as pl
from scipy.special import bdtrc, stdtr

from spotwise.assays.splicing.index import group_medians
from spotwise.assays.splicing.response import CHANGED, Response, lagging
from spotwise.assays.splicing.variance import group_means, moderate
from spotwise.model import Floats, Integers

_SIDE = 3
"""The fewest probes on either side of a step."""
_PLAIN_STEP = 1e-4
_BRIGHT = 2
"""Doublings from the limits at which few of a gene's probes are too weak or strong to follow it."""


def find_steps(
    sample: Floats, control: Floats, variances: Floats, genes: Integers, response: Response
) -> pl.DataFrame:
    """Each long enough gene's best step: the `row` after it, `log2_fold_change` and `p_value`.

    Probes are sorted by gene, then from 5' to 3'. The noise is how they scatter about the step,
    so a single spliced exon counts against one.
    """
    rows = np.flatnonzero(np.isfinite(sample))
    rows = rows[np.bincount(genes[rows])[genes[rows]] >= 2 * _SIDE]
    if not len(rows):
        return pl.DataFrame(schema={"row": pl.Int64, "log2_fold_change": float, "p_value": float})
    sample, control, weights = sample[rows], control[rows], 1 / variances[rows]
    _, starts, genes, sizes = np.unique(
        genes[rows], return_index=True, return_inverse=True, return_counts=True
    )
    rank = np.arange(len(genes)) - starts[genes]
    low, high = np.minimum(sample, control), np.maximum(sample, control)
    change = sample - control
    change -= _decay(change, genes, rank / (sizes[genes] - 1), response.headroom(low, high))

    def before(values: Floats) -> Floats:
        sums = np.cumsum(values) - values
        return np.asarray(sums - sums[starts][genes])

    centred = change - group_means(change, genes, weights)
    whole, left = np.bincount(genes, weights), before(weights)
    allowed = (rank >= _SIDE) & (rank <= sizes[genes] - _SIDE)
    precision = np.where(allowed, left * (1 - left / whole[genes]), np.inf)
    explained = np.where(allowed, before(weights * centred) ** 2 / precision, -1)
    best = np.lexsort((-explained, genes))[starts]
    scatter = (np.bincount(genes, weights * centred**2) - explained[best]) / (sizes - 2)
    scatter = np.maximum(scatter, 1e-6)
    moderated, degrees = moderate(scatter, sizes - 2.0, np.arange(len(sizes)))
    error = np.sqrt(np.maximum(moderated, scatter) / precision[best])

    after = rank >= rank[best][genes]
    five, three = (group_means(change, genes, weights * side)[starts] for side in (~after, after))
    lead = np.where(np.abs(three) > np.abs(five), three, five)
    trails = after != (lead == three)[genes]
    trailing = five + three - lead
    least = group_means(response.least(lead[genes], low, high), genes, weights * trails)[starts]
    unexplained = np.maximum((least - trailing) * np.sign(lead), 0)

    step = three - five
    plain, beyond = (2 * stdtr(degrees, -size / error) for size in (np.abs(step), unexplained))

    # A gene that a fusion switches on has its 5' probes at the background. So has a gene whose 5'
    # probes are all weak, but in a bright gene that is a rare chance.
    bright = group_medians(high, genes, 1.0 * ~trails) > response.background + _BRIGHT
    bright &= group_medians(high, genes, 1.0 * trails) < response.ceiling - _BRIGHT / 2
    middle = group_medians(change, genes, np.ones(len(genes)))
    seen = bright & (np.abs(middle) >= CHANGED) & (plain[genes] > _PLAIN_STEP)
    rate = (lagging(change, middle)[seen].sum() + 1) / (seen.sum() + 10)
    stuck = np.bincount(genes, trails & lagging(change, lead[genes])).astype(int)
    chance = bdtrc(stuck - 1, np.bincount(genes, trails).astype(int), rate)
    p = np.minimum(beyond, np.maximum(plain, np.where(bright[starts], 2 * chance, 1)))
    p = np.where(np.abs(step) >= CHANGED, np.minimum(p * (sizes - 2 * _SIDE + 1), 1), 1)
    return pl.DataFrame({"row": rows[best], "log2_fold_change": step, "p_value": p})


def junction_p_values(rise: Floats, parents: Floats, variances: Floats, degrees: Floats) -> Floats:
    """Half of a junction probe matches each gene, so it must rise by more than either does."""
    excess = rise - np.maximum(parents, 0)
    p = stdtr(degrees, -excess / np.sqrt(variances))
    return np.where(excess < CHANGED, 1, p)


def _decay(change: Floats, genes: Integers, place: Floats, headroom: Floats) -> Floats:
    """The slope that all genes share, as when one sample's RNA is more degraded."""
    along = headroom * (place - 0.5)
    centred = along - group_means(along, genes, headroom)
    spread = np.bincount(genes, headroom * centred**2)
    slopes = np.bincount(genes, headroom * centred * change) / np.maximum(spread, 1e-12)
    told = spread >= np.median(spread)
    return along * float(np.median(slopes[told])) if told.sum() >= 10 else np.zeros(len(genes))
