"""Filter GO annotations, and propagate each to its term's ancestors."""

import logging
import re
from dataclasses import dataclass

import polars as pl
from scipy.sparse import csr_array

from spotwise.errors import SpotwiseError, unused_setting
from spotwise.ontology.graph import current_terms, incidence, propagate, resolve_ids
from spotwise.ontology.matching import counted, examples, gene_ids

log = logging.getLogger(__name__)

_EXPERIMENTAL = {"EXP", "IDA", "IPI", "IMP", "IGI", "IEP", "HTP", "HDA", "HMP", "HGI", "HEP"}
_INFERRED = {"IBA", "IBD", "IKR", "IRD", "ISS", "ISO", "ISA", "ISM", "IGC", "RCA", "IEA"}
_CODES = _EXPERIMENTAL | _INFERRED | {"TAS", "NAS", "IC", "ND"}


@dataclass(frozen=True)
class GeneTerms:
    genes: pl.DataFrame
    """`row id`: the genes that have any term."""
    terms: pl.DataFrame
    """The current terms of the ontology; `index` is their column."""
    member: csr_array
    """(gene, term), boolean: annotated to the term itself or to one below it."""
    summary: dict[str, str]
    """How many annotations were used, and how many were left out for each reason."""


def annotate(
    annotations: pl.DataFrame,
    ontology: pl.DataFrame,
    evidence: str | None = None,
    exclude_evidence: str | None = None,
) -> GeneTerms:
    """Drop NOT, ND and unwanted evidence, bring old term ids up to date, and propagate upwards.

    Parameters
    ----------
    annotations
        The annotations, as `read_go` gives them.
    ontology
        The terms, as `read_go` gives them.
    evidence, exclude_evidence
        Evidence codes to keep, and to leave out, separated by commas.
    """
    terms, ids = current_terms(ontology), resolve_ids(ontology)
    stated = annotations.filter(~pl.col("negated"), pl.col("evidence").ne_missing("ND"))
    wanted = _with_evidence(stated, evidence, exclude_evidence)
    pairs = wanted.select(gene_ids(annotations), "term").join(
        ids, left_on="term", right_on="id", how="left"
    )
    lost = pairs.filter(pl.col("index").is_null())["term"]
    if 2 * len(lost) > len(pairs):
        raise SpotwiseError(
            f"{len(lost):,} of {len(pairs):,} annotations are to terms that the ontology lacks, "
            f"such as {examples(lost)}. Use a whole ontology such as go-basic.obo, not a slim, "
            "from about the same date as the annotations."
        )
    log.info(
        f"Using {len(pairs) - len(lost):,} annotations; "
        f"{len(annotations) - len(stated):,} that say NOT or have no data (ND) are left out."
    )
    obsolete = lost.is_in(pl.concat([ontology["term"], ontology["alt_id"].explode()]).implode())
    renamed = pairs.drop_nulls("index").join(terms, on="term", how="anti")["term"]
    summary = {
        "annotations read": str(len(annotations)),
        "annotations that say NOT or ND": str(len(annotations) - len(stated)),
        "annotations with unwanted evidence": str(len(stated) - len(wanted)),
        "annotations to obsolete terms": counted(lost.filter(obsolete)),
        "annotations to unknown terms": counted(lost.filter(~obsolete)),
        "annotations moved to a current term": counted(renamed),
        "annotations used": str(len(pairs) - len(lost)),
    }
    for dropped, why in (
        (lost.filter(obsolete), "are obsolete with no replacement"),
        (lost.filter(~obsolete), "are not in the ontology, which may be the older file"),
    ):
        if len(dropped):
            log.warning(
                f"{len(dropped):,} annotations are left out because their terms {why}: "
                f"{examples(dropped)}."
            )
    pairs = pairs.drop_nulls("index")
    genes = pairs.select("id").unique().with_row_index("row")
    pairs = pairs.join(genes, on="id")
    direct = incidence(pairs["row"].to_numpy(), pairs["index"].to_numpy(), (len(genes), len(terms)))
    return GeneTerms(genes, terms, propagate(direct, terms, ids), summary)


def _with_evidence(rows: pl.DataFrame, only: str | None, exclude: str | None) -> pl.DataFrame:
    if not only and not exclude:
        return rows
    present = set(rows["evidence"].drop_nulls().unique())
    if not present:
        raise SpotwiseError(
            "the annotation file has no evidence codes to filter by; use a GAF file or no filter"
        )
    code = pl.col("evidence").fill_null("")
    if only:
        if "ND" in (codes := _codes(only, present)):
            unused_setting(
                "`ND` marks genes with no data, which never count; remove it from `evidence`"
            )
        rows = rows.filter(code.is_in(codes))
    if exclude:
        rows = rows.filter(~code.is_in(_codes(exclude, present)))
    if rows.is_empty():
        raise SpotwiseError(
            f"the evidence filter leaves no annotation; the file has {', '.join(sorted(present))}"
        )
    return rows


def _codes(text: str, present: set[str]) -> list[str]:
    codes = set(re.findall(r"[^\s,;|]+", text.upper()))
    if "EXPERIMENTAL" in codes:
        codes = codes - {"EXPERIMENTAL"} | _EXPERIMENTAL
    if unknown := codes - _CODES - present:
        raise SpotwiseError(
            f"`{min(unknown)}` is not an evidence code; use `experimental` or any of "
            f"{', '.join(sorted(_CODES))}"
        )
    return sorted(codes)
