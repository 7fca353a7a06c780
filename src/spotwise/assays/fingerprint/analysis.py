"""Oligonucleotide fingerprinting, from hybridisation signals to the tables of results."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from spotwise.assays.fingerprint.clustering import cluster_clones, cluster_means
from spotwise.assays.fingerprint.hybridisation import call_fingerprints
from spotwise.assays.fingerprint.matching import match_clusters
from spotwise.assays.fingerprint.summary import doubts, summarise
from spotwise.errors import SpotwiseError
from spotwise.model import Floats

log = logging.getLogger(__name__)

MIN_CLONES, MAX_CLONES = 20, 200_000
MIN_OLIGOS, MAX_SIGNALS = 20, 60_000_000
_OLIGO = r"(?i)^N*([ACGT]{6,})N*(?:_\d+)?$"
"""A core between bases of any kind. A reader numbers the titles that repeat."""


@dataclass(frozen=True)
class Fingerprinting:
    clones: pl.DataFrame
    """`clone cluster confidence oligos`, in input order. Cluster 0 holds the empty wells."""
    genes: pl.DataFrame
    """`cluster size share representative oligos`, and any match to a known sequence."""
    oligos: pl.DataFrame
    """`oligo sequence bound false_negatives false_positives`."""
    fingerprints: pl.DataFrame
    """`clone`, then for each oligo the probability that it bound."""


def analyse_fingerprints(
    signals: pl.DataFrame,
    *,
    transcripts: pl.DataFrame | None = None,
    oligos: Mapping[str, str] | None = None,
) -> Fingerprinting:
    """`signals` has the clones' ids, then a column an oligo, titled with its sequence or with a key
    of `oligos`. `transcripts` is `transcript gene sequence`."""
    ids, values = signals.to_series().alias("clone"), signals[:, 1:]
    _check(ids, values)
    probes = _probes(values.columns, oligos, needed=transcripts is not None)
    bound = call_fingerprints(values.to_numpy())
    # A second spot of a clone is no second clone, and a second hybridisation is no second oligo.
    bound, ids = _merge_repeats(bound, ids), ids.unique(maintain_order=True)
    same = pl.coalesce("sequence", "oligo")
    bound = _merge_repeats(bound.T, probes.select(same).to_series()).T
    probes = probes.filter(same.is_first_distinct())

    found = cluster_clones(bound)
    hits = (bound > 0.5).sum(axis=1)
    clones = ids.to_frame().with_columns(
        cluster=found.labels, confidence=found.confidence.round(3), oligos=hits
    )
    if not (placed := found.labels > 0).any():
        raise SpotwiseError("no clone binds more oligos than noise would; are these signals?")
    sizes, means = cluster_means(np.nan_to_num(bound[placed]), found.labels[placed] - 1)
    consensus = (means > 0.5).astype(np.float32)
    genes = (
        clones.filter(placed)
        .sort(
            ["cluster", pl.col("confidence") >= 0.9, "oligos"],
            descending=[False, True, True],
            maintain_order=True,
        )
        .unique("cluster", keep="first", maintain_order=True)
        .select(
            "cluster",
            size=sizes,
            share=sizes / sizes.sum(),
            representative="clone",
            oligos=consensus.sum(axis=1).astype(int),
        )
    )
    if transcripts is not None:
        genes = genes.hstack(match_clusters(consensus, transcripts, probes["sequence"]))
    prints = pl.from_numpy(bound.round(2), probes["oligo"].to_list(), orient="row")
    probes = probes.with_columns(
        bound=(bound > 0.5).mean(axis=0),
        false_negatives=found.false_negatives,
        false_positives=found.false_positives,
    )
    for doubt in doubts(clones, genes):
        log.warning("%s", doubt)
    log.info("%s", summarise(clones, genes))
    return Fingerprinting(clones, genes, probes, prints.insert_column(0, ids))


def _check(ids: pl.Series, values: pl.DataFrame) -> None:
    if ids.str.contains(_OLIGO).all():
        raise SpotwiseError(
            "the rows are oligos; give a row for each clone, a column for each oligo"
        )
    clones, oligos = values.shape
    if not (MIN_CLONES <= clones <= MAX_CLONES and MIN_OLIGOS <= oligos <= MAX_SIGNALS / clones):
        raise SpotwiseError(
            f"there are {clones:,} clones (rows) and {oligos:,} oligos (columns); it takes "
            f"{MIN_CLONES} to {MAX_CLONES:,} clones, at least {MIN_OLIGOS} oligos, and at most "
            f"{MAX_SIGNALS:,} signals"
        )
    if "clone" in values.columns:
        raise SpotwiseError("the column `clone` must come first")
    if all(column.drop_nulls().n_unique() < 2 for column in values):
        raise SpotwiseError("no oligo's signal differs between clones")


def _probes(titles: list[str], oligos: Mapping[str, str] | None, *, needed: bool) -> pl.DataFrame:
    spelt = {name.casefold(): sequence for name, sequence in (oligos or {}).items()}
    given = [
        spelt.get(t.casefold()) or spelt.get(t.casefold().rpartition("_")[0], t) for t in titles
    ]
    sequences = pl.Series(given).str.extract(_OLIGO).str.to_uppercase()
    probes = pl.DataFrame({"oligo": titles, "sequence": sequences})
    if (needed or oligos) and sequences.has_nulls():
        raise SpotwiseError(
            f"the oligo `{titles[sequences.is_null().arg_true()[0]]}` has no sequence to match "
            "with; title its column with it, or list it in the table `oligos`"
        )
    return probes


def _merge_repeats(bound: Floats, names: pl.Series) -> Floats:
    """The mean of the rows of each name, in the order in which the names first come."""
    distinct = names.unique(maintain_order=True)
    if len(distinct) == len(names):
        return bound
    log.info("%d repeats of a `%s` are averaged.", len(names) - len(distinct), names.name)
    labels = names.replace_strict(distinct, range(len(distinct))).to_numpy()
    sums, seen = (
        cluster_means(one, labels)[1] for one in (np.nan_to_num(bound), np.isfinite(bound))
    )
    return np.asarray(sums / np.where(seen > 0, seen, np.nan))
