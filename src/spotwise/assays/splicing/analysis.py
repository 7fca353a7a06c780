"""From probes' intensities in two groups to tables of events and fusion candidates."""

import logging
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from spotwise.assays.splicing.fusions import find_steps, junction_p_values
from spotwise.assays.splicing.index import Indices, splicing_indices
from spotwise.assays.splicing.response import Response
from spotwise.assays.splicing.variance import fit_variances
from spotwise.errors import SpotwiseError
from spotwise.expression.between import normalize_between
from spotwise.fdr import q_values
from spotwise.model import Floats, Integers
from spotwise.settings.expression import BetweenSettings

log = logging.getLogger(__name__)

_FUSION = (
    "sample",
    "gene",
    "partner",
    "evidence",
    "probe",
    "log2_fold_change",
    "p_value",
    "q_value",
)


@dataclass(frozen=True)
class Splicing:
    probes: pl.DataFrame
    """`gene probe exon case control gene_change splicing_index t p_value q_value event flags`, by
    gene and from 5' to 3'. `event` is `included` or `skipped` in the cases, or null."""
    genes: pl.DataFrame
    """`gene probes events log2_fold_change p_value q_value`, the smallest P value first."""
    fusions: pl.DataFrame
    """The candidates: `sample gene partner evidence probe log2_fold_change p_value q_value`."""


def find_splicing(
    probes: pl.DataFrame, case: pl.DataFrame, control: pl.DataFrame, fdr: float
) -> Splicing:
    """`probes` is `probe gene exon position partner`; the others are log2, row for row."""
    values = np.hstack([case.to_numpy(), control.to_numpy()]).astype(float)
    if np.mean(values < 0) > 0.25:
        raise SpotwiseError(
            "the values look like ratios, which hide the probes that are at the background; "
            "give each sample's intensities, with no reference subtracted"
        )
    if min(case.width, control.width) == 1:
        log.warning("A group has one column, so a flaw of that array will look like splicing.")
    first, second = np.hsplit(
        normalize_between(values, None, BetweenSettings(between="scale")).values, [case.width]
    )
    measured = np.isfinite(first).any(axis=1) & np.isfinite(second).any(axis=1)
    probes = probes.with_row_index("source").filter(np.asarray(measured))
    if lost := (~measured).sum():
        log.info("%d probes have no value in one of the groups, and are left out.", lost)
    probes = probes.sort("gene", "position", nulls_last=True, maintain_order=True)
    own = probes.filter(pl.col("partner").is_null())
    if own.is_empty():
        raise SpotwiseError("no probe within a gene has values in both groups")
    rows = own["source"].to_numpy()
    genes = own["gene"].rle_id().to_numpy().astype(np.intp)
    indices = splicing_indices(first[rows], second[rows], genes)
    table = _probe_table(own, first[rows], second[rows], indices, fdr)

    steps = _steps(own, genes, first[rows], second[rows], indices, case.columns)
    junctions = _junctions(probes, first, second, case.columns, indices.response)
    fusions = pl.concat([steps, *junctions]).filter(pl.col("q_value") <= fdr)
    events = table.drop_nulls("event")
    log.info(
        "Splicing differs at %d of %d tested probes, in %d genes, and there are %d fusion "
        "candidates, at %g%% FDR.",
        *(len(events), table["p_value"].count(), events["gene"].n_unique()),
        *(fusions.n_unique(["sample", "gene"]), 100 * fdr),
    )
    return Splicing(table, _gene_table(table), fusions.sort("p_value", maintain_order=True))


def _probe_table(
    probes: pl.DataFrame, case: Floats, control: Floats, indices: Indices, fdr: float
) -> pl.DataFrame:
    flags = np.select(
        [indices.dark, indices.saturated, np.isnan(indices.p_value), indices.limited],
        ["background", "saturated", "few_probes", "limited"],
        "",
    )
    q = q_values(indices.p_value)
    events = pl.Series(np.where(indices.t > 0, "included", "skipped"))
    return probes.select(
        *("gene", "probe", "exon"),
        case=np.nanmean(case, axis=1),
        control=np.nanmean(control, axis=1),
        gene_change=indices.gene_change,
        splicing_index=indices.index,
        t=indices.t,
        p_value=indices.p_value,
        q_value=q,
        event=pl.when(pl.Series(q <= fdr)).then(events),
        flags=flags,
    ).fill_nan(None)


def _gene_table(probes: pl.DataFrame) -> pl.DataFrame:
    """A gene's P value is Simes's, over its probes."""
    p = pl.col("p_value")
    genes = probes.group_by("gene", maintain_order=True).agg(
        probes=p.count(),
        events=pl.col("event").count(),
        log2_fold_change=pl.median("gene_change"),
        p_value=(p * p.count() / p.rank("max")).min(),
    )
    return _with_q(genes).sort("p_value", nulls_last=True, maintain_order=True)


def _steps(
    probes: pl.DataFrame,
    genes: Integers,
    case: Floats,
    control: Floats,
    indices: Indices,
    samples: list[str],
) -> pl.DataFrame:
    placed = probes["position"].is_not_null().to_numpy()
    if not placed.any():
        log.info("The probes have no position or exon number, so no steps are sought.")
    mean, trend = np.nanmean(control, axis=1), indices.noise.trend
    found = []
    for name, values in zip(samples, case.T, strict=True):
        variances = trend(values) + trend(mean) / control.shape[1]
        steps = find_steps(
            np.where(placed, values, np.nan), mean, variances, genes, indices.response
        )
        found.append(steps.hstack(probes[steps["row"]]).with_columns(sample=pl.lit(name)))
    return _with_q(pl.concat(found)).with_columns(evidence=pl.lit("step")).select(_FUSION)


def _junctions(
    probes: pl.DataFrame, case: Floats, control: Floats, samples: list[str], response: Response
) -> list[pl.DataFrame]:
    joins = probes["partner"].is_not_null().to_numpy()
    counts = np.isfinite(control[probes["source"]]).sum(axis=1)
    if not joins.any():
        return []
    if counts.max() < 2:
        raise SpotwiseError("fusion junctions are tested against the controls' noise; give two")
    case, control = case[probes["source"]], control[probes["source"]]
    mean = np.nanmean(control, axis=1)
    noise = fit_variances(control - mean[:, None], mean, counts - 1)
    variances = noise.variances(mean[:, None])[:, 0] * (1 + 1 / counts)
    # A fusion raises its 3' gene's later probes, so only the first show whether the gene rose.
    early = pl.col("position").is_null() | (pl.int_range(pl.len()) < (pl.len() // 3).clip(3))
    rise = {
        "gene": pl.col("most").quantile(2 / 3, "higher"),
        "partner": pl.col("most").filter(early).quantile(2 / 3, "higher"),
    }
    unshrunk = replace(response, background=-np.inf).most
    found = []
    for name, values in zip(samples, case.T, strict=True):
        most = unshrunk(values - mean, (values + mean) / 2)
        most[values >= response.ceiling] = np.inf
        rises = probes.with_columns(log2_fold_change=values - mean, most=most).fill_nan(None)
        parents = rises.filter(~joins).group_by(parent="gene").agg(**rise).fill_null(0)
        # In degraded RNA, the first probes of every gene fall.
        fall = (pl.col("gene") - pl.col("partner")).fill_nan(0).median().clip(0, 10)
        parents = parents.with_columns(pl.col("partner") + fall)
        rises = rises.filter(joins)
        either = [
            rises[side].replace_strict(parents["parent"], parents[side], default=0.0).to_numpy()
            for side in rise
        ]
        p = junction_p_values(
            (values - mean)[joins], np.max(either, axis=0), variances[joins], noise.degrees[joins]
        )
        found.append(rises.with_columns(sample=pl.lit(name), p_value=p))
    return [_with_q(pl.concat(found)).with_columns(evidence=pl.lit("junction")).select(_FUSION)]


def _with_q(tests: pl.DataFrame) -> pl.DataFrame:
    return tests.with_columns(q_value=q_values(tests["p_value"].to_numpy())).fill_nan(None)
