"""Libraries side by side: their sizes, log expression, and tests of change.

Counts are negative binomial (Robinson and Smyth 2008). Given a gene's total, the share of one group
is then beta-binomial, and binomial where there are no replicates to show any further spread.
"""

import logging
from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import betainc, gammaln, softmax
from scipy.stats import betabinom

from spotwise.errors import SpotwiseError
from spotwise.fdr import q_values
from spotwise.model import Booleans, Floats, Integers

log = logging.getLogger(__name__)

_DISPERSIONS = np.geomspace(1e-4, 10, 26)
_LOG_SPREADS = (0.5, 0.75, 1.0, 1.5, 2.0)
"""How much the genes' log dispersions may differ."""
_EXACT = 200
"""Above this total, a beta distribution with the same moments gives the tail."""
_PRIOR = 0.5
"""The count added before a log is taken, in a library of average size."""
_SHRINK, _LEAST_EXPECTED = 5, 3
_KEPT, _ROUNDS = 0.6, 10
_LEAST_COUNT, _LEAST_GENES = 5, 30


def effective_sizes(counts: Integers) -> Floats:
    """Library totals, corrected by a trimmed mean of log ratios (after Robinson and Oshlack 2010),
    so that some genes' rise does not make all others fall. The genes that vary most are trimmed."""
    totals: Floats = counts.sum(axis=0).astype(float)
    ample = counts[(counts / totals).mean(axis=1) * np.median(totals) >= _LEAST_COUNT]
    if len(ample) < _LEAST_GENES:
        return totals
    ratios = np.log((ample + _PRIOR) / totals)
    ratios -= ratios.mean(axis=1, keepdims=True)
    factors = np.median(ratios, axis=0)
    for _ in range(_ROUNDS):
        unrest = ((ratios - factors) ** 2).sum(axis=1)
        factors = ratios[unrest <= np.quantile(unrest, _KEPT)].mean(axis=0)
    return np.asarray(totals * np.exp(factors))


def log_expression(counts: pl.DataFrame, sizes: Floats) -> pl.DataFrame:
    """`gene`, then log2 of each library over the gene's mean, drawn towards 0 where tags are few.

    Genes too rare for the smallest library are left out: their runs of 0 and 1 would form clusters.
    """
    values = counts.drop("gene").to_numpy()
    expected = values.sum(axis=1, keepdims=True) * sizes / sizes.sum()
    logs = np.log2((values + _SHRINK) / (expected + _SHRINK))
    logs -= logs.mean(axis=1, keepdims=True)
    kept = expected.min(axis=1) >= _LEAST_EXPECTED
    if sizes.min() < np.median(sizes) / 5:
        log.warning(
            "`%s` is so small that only %d of %d genes can be clustered; consider leaving it out",
            *(counts.columns[1 + sizes.argmin()], kept.sum(), len(kept)),
        )
    return (
        counts.select("gene").with_columns(*map(pl.Series, counts.columns[1:], logs.T)).filter(kept)
    )


def compare_groups(
    counts: pl.DataFrame, sizes: Floats, groups: Sequence[str], reference: str | None = None
) -> pl.DataFrame:
    """Test each group against the reference, by default the first. `""` is no group."""
    names = list(dict.fromkeys(filter(None, groups)))
    reference = reference_group(groups, reference)
    values = counts.drop("gene").to_numpy()
    members = {name: np.array(groups) == name for name in names}
    replicated = [member for member in members.values() if member.sum() > 1]
    if replicated and len(names) > 1 and len(values):
        dispersions, weights = _DISPERSIONS, _dispersion_weights(values, sizes, replicated)
    else:
        dispersions, weights = np.array([1e-8]), np.ones((len(values), 1))
    if len(names) > 1 and not replicated:
        log.warning(
            "No group has two libraries, so the test allows only for the sampling of tags: it says "
            "that these libraries differ, not that the conditions do"
        )
    base, tables = members[reference], []
    for name, member in members.items():
        rows = slice(0 if name == reference else None)  # the reference gives the columns alone
        a, b = (values[rows, side].sum(axis=1) for side in (member, base))
        tails = (_tails(a, b, sizes[member], sizes[base], phi) for phi in dispersions)
        both = sum(tail * weight for tail, weight in zip(tails, weights[rows].T, strict=True))
        p = np.minimum(2 * np.min(both, axis=0), 1)
        rate, base_rate = a / sizes[member].sum(), b / sizes[base].sum()
        prior = _PRIOR / np.mean([sizes[member].sum(), sizes[base].sum()])
        table = counts[rows].select(
            "gene",
            log2_fold_change=np.log2((rate + prior) / (base_rate + prior)),
            p_value=p,
            q_value=q_values(p),
            group=pl.lit(name),
            reference=pl.lit(reference),
            group_count=a,
            reference_count=b,
            group_per_million=1e6 * rate,
            reference_per_million=1e6 * base_rate,
        )
        tables.append(table.sort("p_value", maintain_order=True))
    return pl.concat(tables)


def reference_group(groups: Sequence[str], reference: str | None) -> str:
    names = list(dict.fromkeys(filter(None, groups)))
    if not names:
        raise SpotwiseError("no library is in a group")
    if reference and reference not in names:
        raise SpotwiseError(f"the reference `{reference}` is none of: {', '.join(names)}")
    return reference or names[0]


def _dispersion_weights(counts: Integers, sizes: Floats, groups: Sequence[Booleans]) -> Floats:
    """Each gene's posterior over `_DISPERSIONS`, under the log-normal prior that fits all best.

    Averaging the test over it allows for how little a few libraries say of one gene's spread.
    """
    fits = np.zeros((len(counts), len(_DISPERSIONS)))
    for member in groups:
        own, total = counts[:, member], counts[:, member].sum(axis=1)
        for index, dispersion in enumerate(_DISPERSIONS):
            # The Dirichlet-multinomial likelihood of the replicates' shares of their total.
            shapes = sizes[member] / sizes[member].mean() / dispersion
            fits[:, index] += (gammaln(own + shapes) - gammaln(shapes)).sum(axis=1)
            fits[:, index] -= gammaln(total + shapes.sum()) - gammaln(shapes.sum())
    likelihoods = softmax(fits, axis=1)
    logs = np.log(_DISPERSIONS)
    centres = np.linspace(logs[0], logs[-1], 2 * len(logs))
    priors = np.vstack(
        [softmax(-0.5 * ((logs - centres[:, None]) / s) ** 2, axis=1) for s in _LOG_SPREADS]
    )
    evidence = [np.log(likelihoods @ prior + 1e-300).sum() for prior in priors]
    posterior = likelihoods * priors[np.argmax(evidence)]
    return np.asarray(posterior / posterior.sum(axis=1, keepdims=True))


def _tails(a: Integers, b: Integers, a_sizes: Floats, b_sizes: Floats, dispersion: float) -> Floats:
    """The chance, with no change, of `a` or less of the total, and of `a` or more: shape (2, n)."""
    share = a_sizes.sum() / (a_sizes.sum() + b_sizes.sum())
    spread = dispersion * sum((sizes**2).sum() / sizes.sum() ** 2 for sizes in (a_sizes, b_sizes))
    weight = 1 / (spread * share * (1 - share))
    return np.array([_at_most(a, a + b, share, weight), _at_most(b, a + b, 1 - share, weight)])


def _at_most(count: Integers, total: Integers, share: float, weight: float) -> Floats:
    """The beta-binomial's distribution function."""
    n, k = np.tril_indices(_EXACT + 1)
    a, b = share * weight, (1 - share) * weight
    table = np.zeros((_EXACT + 1, _EXACT + 1))
    table[n, k] = betabinom.pmf(k, n, a, b)
    small = total <= _EXACT
    chances = np.empty(len(count))
    chances[small] = table.cumsum(axis=1)[total[small], count[small]]
    large = total[~small]
    matched = (large - 1) * weight / (large + weight)
    upto = np.minimum((count[~small] + 0.5) / large, 1)
    chances[~small] = betainc(share * matched, (1 - share) * matched, upto)
    return chances
