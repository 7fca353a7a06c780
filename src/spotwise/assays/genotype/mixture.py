"""A mixture model of the three genotypes at each site, with a prior from all sites.

Clusters and their centres have Student's t distributions. A site is fitted from several starts, and
all fits vote by their evidence, so a site that can be read in two ways gets no confident call.
"""

import math

import numpy as np

from spotwise.compiled import kernel
from spotwise.model import Floats

CENTRE, SPREAD, WIDTH, SHARE = range(4)
"""Rows of the (4, 3) prior: where the clusters BB, AB and AA lie, how much that varies between
sites, how wide they are, and how common."""

_STARTS = 8
_ROUNDS = 12
_STRAYS = 0.001
"""The density of measurements that belong to no cluster."""
_WIDTH_WEIGHT = 6.0
"""The prior on a cluster's width counts as this many samples."""
_GAP = 0.4
"""Neighbouring centres are at least this share of their usual distance apart."""
_MOST_SURPRISE = 7.0
"""Too many heterozygotes count against a fit, but only so far, since crosses do have them."""


# Compiled, since each site has its own EM: as Python, calling genotypes takes 80 times as long.
@kernel
def genotype_odds(cells: Floats, prior: Floats, odds: Floats) -> None:
    """Fill `odds` (sites, 3, samples) with the probability of 0, 1 and 2 A alleles.

    `cells` (5, sites, samples) holds the contrast, its relative precision, a factor on the
    chance of AB, and the signals of A and B. A cell whose contrast is NaN is left as it is.
    """
    _, sites, samples = cells.shape
    own, ends = np.empty((5, samples)), np.empty(3)
    member, fit = np.empty((_STARTS, 3, samples)), np.empty((4, 3))
    evidence, columns = np.empty(_STARTS), np.empty(samples, np.int64)
    for site in range(sites):
        n = 0
        for sample in range(samples):
            if not math.isnan(cells[0, site, sample]):
                for row in range(5):
                    own[row, n] = cells[row, site, sample]
                columns[n] = sample
                n += 1
        if not n:
            continue
        _ends(own[0, :n], ends)
        best = -math.inf
        for start in range(_STARTS):
            _start(start, ends, prior, fit)
            evidence[start] = _fit(own, n, start or 7, prior, fit, member[start])
            best = max(best, evidence[start])
        for start in range(_STARTS):
            evidence[start] = math.exp(evidence[start] - best)
        for i in range(n):
            # Maxima, not sums, so that starts which reach one fit count once.
            total = 0.0
            for k in range(3):
                ends[k] = 0.0
                for start in range(_STARTS):
                    ends[k] = max(ends[k], evidence[start] * member[start, k, i])
                total += ends[k]
            for k in range(3):
                odds[site, k, columns[i]] = ends[k] / max(total, 1.0)


@kernel
def _ends(values: Floats, ends: Floats) -> None:
    """The means of the lower half, of all, and of the upper half of the values' range."""
    mean = low = high = below = above = 0.0
    for value in values:
        mean += value / len(values)
    for value in values:
        # Weighted outwards, so that a small outer cluster is not lost in a large inner one.
        weight = (value - mean) ** 2
        if value < mean:
            low, below = low + weight * value, below + weight
        else:
            high, above = high + weight * value, above + weight
    ends[0], ends[1], ends[2] = (
        low / below if below else mean,
        mean,
        high / above if above else mean,
    )


@kernel
def _start(kinds: int, ends: Floats, prior: Floats, fit: Floats) -> None:
    """Spread over the values the genotypes whose bits are set in `kinds`; with none, stay put."""
    for k in range(3):
        fit[CENTRE, k], fit[WIDTH, k] = prior[CENTRE, k], prior[WIDTH, k] ** 2
        fit[SPREAD, k], fit[SHARE, k] = prior[SPREAD, k] ** 2, 0.001 if kinds else 1 / 3
        if kinds >> k & 1:
            below, above = kinds % (1 << k) > 0, kinds >> (k + 1) > 0
            fit[CENTRE, k], fit[SHARE, k] = ends[1 + below - above], 1 / 3
    if kinds == 7:
        fit[CENTRE, 1] = (ends[0] + ends[2]) / 2


@kernel
def _fit(cells: Floats, n: int, kinds: int, prior: Floats, fit: Floats, member: Floats) -> float:
    """Improve `fit`, whose spreads and widths are variances, by EM. Returns its log evidence.

    Only the clusters in `kinds` move, lest a spare one split another in two.
    """
    values, precision, diploid, moved = cells[0], cells[1], cells[2], 1.0
    total, counts = np.empty(n), np.zeros(3)
    for step in range(_ROUNDS):
        for i in range(n):
            total[i] = _STRAYS / math.sqrt(precision[i])
        for k in range(3):
            centre, inverse = fit[CENTRE, k], 1 / (fit[WIDTH, k] + fit[SPREAD, k])
            height = 0.385 * fit[SHARE, k] * math.sqrt(inverse)  # t with 7 degrees of freedom
            for i in range(n):
                fall = 1 / (1 + (values[i] - centre) ** 2 * precision[i] * inverse / 7)
                member[k, i] = height * (fall * fall) ** 2 * (diploid[i] if k == 1 else 1.0)
                total[i] += member[k, i]
        for k in range(3):
            count = 0.0
            for i in range(n):
                member[k, i] /= total[i]
                count += member[k, i]
            counts[k] = count
        if step == _ROUNDS - 1 or (step > 2 and moved < 0.003):
            break
        moved = 0.0
        for k in range(3):
            fit[SHARE, k] = (counts[k] + prior[SHARE, k]) / (n + 1)
            if not kinds >> k & 1:
                continue
            centre, inverse = fit[CENTRE, k], 1 / (fit[WIDTH, k] + fit[SPREAD, k])
            mass = first = second = 0.0
            for i in range(n):
                off = values[i] - centre
                weight = member[k, i] * precision[i] * 8 / (7 + off * off * precision[i] * inverse)
                mass, first, second = mass + weight, first + weight * off, second + weight * off**2
            away = prior[CENTRE, k] - centre
            pull = 3 / (2 * prior[SPREAD, k] ** 2 + away**2)  # t with 2 degrees of freedom
            fit[SPREAD, k] = 1 / (mass / fit[WIDTH, k] + pull)
            shift = (first / fit[WIDTH, k] + pull * away) * fit[SPREAD, k]
            squares = second - 2 * shift * first + shift**2 * mass
            fit[WIDTH, k] = (squares + _WIDTH_WEIGHT * prior[WIDTH, k] ** 2) / (
                counts[k] + _WIDTH_WEIGHT
            )
            fit[CENTRE, k] += shift
            moved = max(moved, abs(shift))
    evidence, product = 0.0, 1.0
    for i in range(n):
        product *= total[i]
        if i % 16 == 15 or i == n - 1:  # logs are slow
            evidence, product = evidence + math.log(product), 1.0
    return evidence + _plausibility(fit, counts, prior) + _dosage(cells, n, member, counts)


@kernel
def _dosage(cells: Floats, n: int, member: Floats, counts: Floats) -> float:
    """A penalty on labels that the intensities belie, however unequal the two alleles' probes.

    One copy of an allele gives about half the signal of two, and none gives little.
    """
    score = 0.0
    for allele in range(2):
        none = one = two = 0.0
        for i in range(n):
            signal = cells[3 + allele, i]
            none += member[2 * allele, i] * signal
            one += member[1, i] * signal
            two += member[2 - 2 * allele, i] * signal
        if counts[2 - 2 * allele] > 0.5 and two > 0:
            two /= counts[2 - 2 * allele]
            if counts[1] > 0.5:
                score -= 3 * math.log(1 + (max(0.45 - one / counts[1] / two, 0.0) / 0.12) ** 2)
            if counts[2 * allele] > 0.5:
                excess = max(none / counts[2 * allele] / two - 0.25, 0.0)
                score -= 3 * math.log(1 + (min(excess, 0.5) / 0.15) ** 2)
    return score


@kernel
def _plausibility(fit: Floats, counts: Floats, prior: Floats) -> float:
    """The log prior of a fit, with its centres and shares integrated out."""
    score = 0.0
    for k in range(3):
        away = (fit[CENTRE, k] - prior[CENTRE, k]) / prior[SPREAD, k]
        if (k - 1) * away > 0:
            away /= 3  # a homozygote with a low background, which can be nothing else
        score += math.log(fit[SPREAD, k]) / 2 - 1.5 * math.log(1 + away**2 / 2)
        wider = fit[WIDTH, k] / prior[WIDTH, k] ** 2
        score -= _WIDTH_WEIGHT / 2 * (math.log(wider) + 1 / wider)
        score += math.lgamma(counts[k] + prior[SHARE, k]) - counts[k] * math.log(fit[SHARE, k])
        for j in range(k):
            gap = (fit[CENTRE, k] - fit[CENTRE, j]) / (prior[CENTRE, k] - prior[CENTRE, j])
            score -= 100 * max(1 - gap / _GAP, 0.0) * min(counts[j], counts[k], 1.0)
    score -= 50 * max(abs(fit[CENTRE, 1]) - 0.75, 0.0)  # AB never lies where a homozygote does
    n = counts[0] + counts[1] + counts[2] + 1e-9
    p = (counts[2] + counts[1] / 2) / n
    excess = counts[1] / (2 * p * (1 - p) * n + 1e-9) - 1  # over Hardy-Weinberg's
    return float(score - min(n * max(excess, 0.0) ** 2 / 2, _MOST_SURPRISE))
