"""Sequential k-means of fingerprints, which groups clones into genes.

A library has thousands of genes, most of them with a clone or two, and the clones of one gene start
at its 3' end and differ in length. So a gene is modelled by how far from that end each oligo first
matches, and a clone by how far it reaches. Each clone in turn moves to the gene that explains it
best, or opens a new one, as in the sequential k-means of Herwig et al. (1999). The error rates and
the spread of lengths are learnt between sweeps.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from spotwise.compiled import kernel
from spotwise.model import Floats, Integers
from spotwise.threads import chunks

_REACHES = np.array([0.3, 0.5, 0.75, 1.0, 1.4, 2.0])
"""The lengths that a clone may have, relative to an average one."""
_SWEEPS = 8
_SHORTLIST = 6
"""Clusters that a quick score picks for each clone, and that are then scored in full."""
_ENOUGH, _SAMPLE = 200, 4000
"""The fewest and the most clones from which error rates are learnt."""
_POOLING = 20
"""An oligo's error rates are drawn towards those of all, as by so many clones."""
_ALIKE, _COSINE = 0.75, 0.55
"""To merge, clones must be this share as like the other cluster's as their own, and the two mean
fingerprints must have this cosine."""
_FEW = 6
"""A cluster of up to so many clones is described by the model alone."""
_TRUST = 5
"""The model's word on an oligo counts as much as that of so many clones of one length."""
_DOUBT = 0.03
"""No match is taken as more certain than this, so that a cluster's rates can leave 0 and 1."""
_ABSENT = 0.1
"""A large cluster lacks the oligos that fewer of its clones seem to hold."""
_EMPTY = -1


@dataclass(frozen=True)
class CloneClusters:
    labels: Integers
    """From 1, the largest first. A singleton has a cluster of its own, and 0 is an empty well."""
    confidence: Floats
    """The probability that the clone belongs where it is put."""
    false_negatives: Floats
    """For each oligo, the share of its matches that give no signal."""
    false_positives: Floats
    """For each oligo, the share of the clones without a match that give one."""


class _Priors(NamedTuple):
    depths: Floats
    """(reaches + 1, oligos): the chance that a gene's first match lies at each reach, or never."""
    reaches: Floats
    """The share of clones of each length."""
    contrast: Floats
    """How much likelier a signal is with a match than without, for each oligo."""
    new: float
    empty: float
    pair: float
    """With `new` and `empty`, the weight of joining a singleton. A cluster weighs its size."""


class _State(NamedTuple):
    labels: Integers
    reaches: Floats
    """(clones, reaches): the posterior of each clone's length."""
    expected: Floats
    """(clones, oligos): the chance of a match, as the rest of the clone's cluster shows it."""
    confidence: Floats


class _ClusterStatistics(NamedTuple):
    """Each is indexed by cluster, then any reach, then any oligo, but for `quick`."""

    sizes: Integers
    evidence: Floats
    """The log likelihood ratio of a first match at this reach, over none."""
    members: Floats
    matches: Floats
    """Of the `members` of this length, how many seem to hold the oligo."""
    holds: Floats
    """The chance that a further clone of this length holds it."""
    quick: Floats
    """(oligos + 1, clusters): what a signal adds to the quick score, and last its constant."""


def cluster_clones(bound: Floats) -> CloneClusters:
    """Cluster clones by the chance that each oligo bound them: clones by oligos, NaN for a gap."""
    clones, oligos = bound.shape
    rates = ((np.nansum(bound, axis=0) + 0.5) / (np.isfinite(bound).sum(axis=0) + 1)).astype("f4")
    bound = np.ascontiguousarray(np.where(np.isfinite(bound), bound, rates), np.float32)
    yes, no = bound / rates, (1 - bound) / (1 - rates)
    missed, stray = np.full(oligos, 0.2, np.float32), 0.2 * rates
    reaches = np.full((clones, len(_REACHES)), 1 / len(_REACHES))
    state = _State(np.full(clones, _EMPTY), reaches, np.zeros_like(bound), np.zeros(clones))
    new, empty, pair = clones / 5, clones / 100, 1.0
    rng = np.random.default_rng(0)
    for sweep in range(_SWEEPS):
        matches = ((rates - stray) / (1 - missed - stray)).clip(1e-4, 0.9)
        within = 1 - (1 - matches) ** _REACHES[:, None]
        depths = np.diff(within, axis=0, prepend=0, append=1)
        shares = state.reaches.mean(axis=0) + 1e-3
        priors = _Priors(depths, shares, (1 - missed) / stray.astype(float), new, empty, pair)
        evidence = ((1 - missed) * yes + missed * no) / (stray * yes + (1 - stray) * no)
        order = rng.permutation(clones)
        new, empty, paired = 1 + _sweep(
            evidence, order, priors, state, _no_clusters(clones, oligos)
        )

        placed = state.labels != _EMPTY
        if not placed.any():
            break
        state.labels[placed] = np.unique(state.labels[placed], return_inverse=True)[1]
        sizes, means = cluster_means(bound[placed], state.labels[placed])
        rates = (means.sum(axis=0) + 0.5) / (len(sizes) + 1)
        pair = min(paired / ((sizes == 1).sum() + 1), 1.0)
        # Errors show only beside other clones, and a large cluster's own rates would hide them.
        company = np.append(sizes, 0)[state.labels]
        rows = order[company[order] > 2]
        rows = (rows if len(rows) >= _ENOUGH else order)[-_SAMPLE:]
        expected = state.expected[rows]
        expected[(company[rows, None] > _FEW) & (expected < _ABSENT)] = 0
        missed, stray = _error_rates(yes[rows], no[rows], expected, missed, stray)
        if 0 < sweep < _SWEEPS - 2:
            state.labels[placed] = _merged(bound[placed], state.labels[placed], rates)
    ranks = np.argsort(np.argsort(-np.bincount(state.labels[placed]), kind="stable"))
    return CloneClusters(np.append(ranks + 1, 0)[state.labels], state.confidence, missed, stray)


def cluster_means(values: Floats, labels: Integers) -> tuple[Integers, Floats]:
    """The size and the mean row of each cluster, for labels that count from 0."""
    members = csr_array((np.ones(len(labels), np.float32), (labels, np.arange(len(labels)))))
    sizes = np.bincount(labels)
    return sizes, (members @ values / sizes[:, None]).astype(np.float32)


def _no_clusters(clones: int, oligos: int) -> _ClusterStatistics:
    """Room for a cluster a clone, and for one that stays empty and stands for an unseen gene."""
    shape = clones + 1, len(_REACHES), oligos
    evidence, matches, holds = (np.zeros(shape, np.float32) for _ in range(3))
    quick = np.zeros((oligos + 1, clones + 1), np.float32)
    return _ClusterStatistics(
        np.zeros(shape[0], int), evidence, np.zeros(shape[:2]), matches, holds, quick
    )


def _merged(bound: Floats, labels: Integers, rates: Floats) -> Integers:
    """Join each cluster to one whose clones are nearly as like its own as they are each other.

    An abundant gene can settle as two clusters, say of its shorter and its longer clones, which no
    move of one clone mends. Paralogues stay apart, since each has oligos that the other lacks.
    """
    centred = bound - rates
    sizes, means = cluster_means(centred, labels)
    squares = np.bincount(labels, (centred**2).sum(axis=1)) / sizes
    shared = np.flatnonzero(sizes >= 3)
    means, n, parents = means[shared], sizes[shared], np.arange(len(sizes))
    lengths = np.linalg.norm(means, axis=1) + 1e-6
    within = (n * lengths**2 - squares[shared]) / (n - 1)
    for part in chunks(len(shared), 1024):
        between = means[part] @ means.T
        cosines = between / lengths[part, None] / lengths
        cosines[between < _ALIKE * within[part, None]] = 0
        cosines[np.arange(len(cosines)), np.arange(len(shared))[part]] = 0
        joins = cosines.max(axis=1) > _COSINE
        parents[shared[part][joins]] = shared[cosines.argmax(axis=1)[joins]]
    links = csr_array((np.ones(len(sizes)), (np.arange(len(sizes)), parents)), (len(sizes),) * 2)
    return np.asarray(connected_components(links, directed=False)[1][labels])


def _error_rates(
    yes: Floats, no: Floats, expected: Floats, missed: Floats, stray: Floats
) -> tuple[Floats, Floats]:
    """Expectation-maximisation over the four ways in which a match and a signal can go."""
    for _ in range(5):
        lost, found = expected * no * missed, expected * yes * (1 - missed)
        false, blank = (1 - expected) * yes * stray, (1 - expected) * no * (1 - stray)
        total = lost + found + false + blank
        lost, found, false, blank = (
            (way / total).sum(axis=0) for way in (lost, found, false, blank)
        )
        missed, stray = (
            (wrong + _POOLING * wrong.sum() / (every.sum() + 1)) / (every + _POOLING)
            for wrong, every in ((lost, lost + found), (false, false + blank))
        )
        missed, stray = missed.clip(0.02, 0.55), stray.clip(0.002, 0.4)
    return missed, stray


# Compiled, since each move hangs on the last: as Python, the assay takes over 100 times as long.
@kernel
def _sweep(
    evidence: Floats, order: Integers, priors: _Priors, state: _State, clusters: _ClusterStatistics
) -> Floats:
    """`evidence` is how much likelier each signal is with a match than without.

    Returns the expected numbers of new genes, of empty wells, and of clones that join a singleton.
    """
    clones, oligos = evidence.shape
    labels, levels = state.labels, len(priors.reaches)
    sizes, holds = clusters.sizes, clusters.holds
    scores = np.zeros(clones + 1, np.float32)
    picks, fits = np.zeros(_SHORTLIST + 1, np.int64), np.zeros((_SHORTLIST + 1, levels))
    end, tally = 0, np.zeros(3)
    for clone in range(clones):
        if labels[clone] != _EMPTY:
            _count(evidence[clone], clone, 1, state, clusters)
            end = max(end, labels[clone] + 1)
    for cluster in range(end + 1):
        _update_model(cluster if cluster < end else clones, priors, clusters)
    for clone in order:
        own, signals = labels[clone], evidence[clone]
        if own != _EMPTY:
            _count(signals, clone, -1, state, clusters)
            _update_model(own, priors, clusters)
        _shortlist(signals, clusters.quick, end, scores, picks)
        blank = _fits(signals, picks, holds, fits)
        best, paired = -1, 0.0
        top = total = priors.empty * blank
        for pick in range(len(picks)):
            size, fit = sizes[picks[pick]], 0.0
            weight = priors.new if pick == _SHORTLIST else priors.pair if size == 1 else size
            for level in range(levels):
                fits[pick, level] *= priors.reaches[level]
                fit += weight * fits[pick, level]
            total += fit
            paired += fit * (size == 1)
            if fit > top:
                best, top = pick, fit
        state.confidence[clone] = top / total
        tally[0] += fit / total  # the last pick is the new gene
        tally[1] += priors.empty * blank / total
        tally[2] += paired / total
        for oligo in range(oligos):
            state.expected[clone, oligo] = 0
        if best < 0:
            labels[clone] = _EMPTY
            continue
        cluster, fit = picks[best], 0.0
        for level in range(levels):
            fit += fits[best, level]
        for level in range(levels):
            state.reaches[clone, level] = share = fits[best, level] / fit
            for oligo in range(oligos):
                state.expected[clone, oligo] += share * holds[cluster, level, oligo]
        if best == _SHORTLIST:
            cluster = own if own != _EMPTY and not sizes[own] else 0
            while sizes[cluster]:
                cluster += 1
        labels[clone], end = cluster, max(end, cluster + 1)
        _count(signals, clone, 1, state, clusters)
        _update_model(cluster, priors, clusters)
    return tally


@kernel
def _shortlist(signals: Floats, quick: Floats, end: int, scores: Floats, picks: Integers) -> None:
    """Fill `picks` with the clusters of the best quick score, and last the unseen gene."""
    unseen = len(scores) - 1
    for cluster in range(end):
        scores[cluster] = quick[-1, cluster]
    for oligo in range(len(signals)):
        if signals[oligo] > 1.5:
            for cluster in range(end):
                scores[cluster] += quick[oligo, cluster]
    scores[unseen] = least = -np.inf
    for place in range(len(picks)):
        picks[place] = unseen
    for cluster in range(end):
        if scores[cluster] > least:
            place = _SHORTLIST - 1
            while place and scores[picks[place - 1]] < scores[cluster]:
                picks[place] = picks[place - 1]
                place -= 1
            picks[place] = cluster
            least = scores[picks[_SHORTLIST - 1]]


@kernel
def _fits(signals: Floats, picks: Integers, holds: Floats, fits: Floats) -> float:
    """Fill `fits` with the likelihood of each pick at each length, and return an empty well's.

    All are relative to the greatest.
    """
    top = 0.0
    for pick in range(len(picks)):
        for level in range(fits.shape[1]):
            held, fit = holds[picks[pick], level], 0.0
            for start in range(0, len(signals), 64):  # a longer product could overflow
                product = 1.0
                for oligo in range(start, min(start + 64, len(signals))):
                    product *= 1 + held[oligo] * (signals[oligo] - 1)
                fit += np.log(product)
            fits[pick, level], top = fit, max(top, fit)
    for pick in range(len(picks)):
        for level in range(fits.shape[1]):
            fits[pick, level] = np.exp(fits[pick, level] - top)
    return float(np.exp(-top))


@kernel
def _count(
    signals: Floats, clone: int, sign: int, state: _State, clusters: _ClusterStatistics
) -> None:
    """Add a clone to its cluster, or take it out."""
    cluster, reaches = state.labels[clone], state.reaches[clone]
    evidence, matches = clusters.evidence[cluster], clusters.matches[cluster]
    clusters.sizes[cluster] += sign
    for level in range(len(reaches)):
        clusters.members[cluster, level] += sign * reaches[level]
    for oligo in range(len(signals)):
        reached, excess = 0.0, signals[oligo] - 1
        expected = min(max(state.expected[clone, oligo], _DOUBT), 1 - _DOUBT)
        match = expected * signals[oligo] / (1 + expected * excess)
        for level in range(len(reaches) - 1, -1, -1):
            reached += reaches[level]
            evidence[level, oligo] += sign * np.log(np.float32(1 + reached * excess))
            matches[level, oligo] += sign * reaches[level] * match


@kernel
def _update_model(cluster: int, priors: _Priors, clusters: _ClusterStatistics) -> None:
    """Work out a cluster's `holds` and `quick`.

    In the model a clone holds an oligo or does not, but a near match binds some of the time. So the
    more clones a cluster has, the more their own rates count.
    """
    evidence, holds = clusters.evidence[cluster], clusters.holds[cluster]
    members, matches = clusters.members[cluster], clusters.matches[cluster]
    (levels, oligos), count = holds.shape, 0.0
    own = 1 - _FEW / max(clusters.sizes[cluster], _FEW)
    for oligo in range(oligos):
        top, total, mean = np.float32(0), 0.0, 0.0
        for level in range(levels):
            top = max(top, evidence[level, oligo])
        for level in range(levels):
            total += priors.depths[level, oligo] * np.exp(evidence[level, oligo] - top)
            holds[level, oligo] = total
        total += priors.depths[levels, oligo] * np.exp(-top)
        for level in range(levels):
            held = _TRUST * holds[level, oligo] / total + own * matches[level, oligo]
            holds[level, oligo] = min(max(held / (_TRUST + own * members[level]), 0), 1)
            mean += priors.reaches[level] * holds[level, oligo]
        clusters.quick[oligo, cluster] = np.log(1 + mean * (priors.contrast[oligo] - 1))
        count += mean
    clusters.quick[oligos, cluster] = np.log(clusters.sizes[cluster]) - count / 2
