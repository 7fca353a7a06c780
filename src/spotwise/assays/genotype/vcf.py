"""Genotypes as VCF 4.2."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from spotwise import __version__
from spotwise.formats.text.output import atomic
from spotwise.model import Floats, Integers

log = logging.getLogger(__name__)

_CHUNK_CELLS = 2_000_000
_GENOTYPES = ((".",) * 4, (".", "1", ".", "0"), ("./.", "1/1", "0/1", "0/0"))
"""By ploidy, then a no-call and 0, 1 or 2 as the count of the reference's allele."""
_HEADER = f"""##fileformat=VCFv4.2
##source=spotwise {__version__}
##INFO=<ID=PR,Number=0,Type=Flag,Description="REF is allele A, which may not be the reference's">
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
##FORMAT=<ID=GQ,Number=1,Type=Integer,Description="Genotype quality">
"""


def placed_sites(sites: pl.DataFrame) -> pl.DataFrame:
    """The sites that a VCF can hold, each with its `index` among all."""
    return sites.with_row_index().filter(
        pl.col("chromosome").str.contains(r"^[0-9A-Za-z][\w.|-]*$"),
        pl.col("chromosome") != "0",
        pl.col("position") > 0,
        pl.all_horizontal(pl.col("allele_a", "allele_b").str.contains("^[ACGTN]+$")),
        pl.col("allele_a") != pl.col("allele_b"),
    )


def write_vcf(
    sites: pl.DataFrame,
    samples: Sequence[str],
    calls: Integers,
    confidence: Floats,
    ploidy: Integers,
    path: Path,
) -> None:
    """`sites` has the columns of `read_sites` for each row of `calls`, in which -1 is no call."""
    placed = placed_sites(sites).sort(pl.col("index").min().over("chromosome"), "position", "index")
    if len(placed) < len(sites):
        log.warning(
            "%s leaves out %d sites that lack a position or two alleles in bases; "
            "write an indel with the base before it, as A and ACT",
            *(path.name, len(sites) - len(placed)),
        )
    b_first = pl.col("ref").eq_missing(pl.col("allele_b"))
    fixed = placed.select(
        **{"#CHROM": "chromosome"},
        POS="position",
        ID=pl.col("site").str.replace_all(r"[\s;]", "_"),
        REF=pl.when(b_first).then("allele_b").otherwise("allele_a"),
        ALT=pl.when(b_first).then("allele_a").otherwise("allele_b"),
        QUAL=pl.lit("."),
        FILTER=pl.lit("."),
        INFO=pl.when(pl.col("ref").is_null()).then(pl.lit("PR")).otherwise(pl.lit(".")),
        FORMAT=pl.lit("GT:GQ"),
    )
    contigs = (f"##contig=<ID={name}>\n" for name in fixed["#CHROM"].unique(maintain_order=True))
    titles = "\t".join([*fixed.columns, *(re.sub(r"[\t\n]", " ", name) for name in samples)])
    fields = pl.Series(
        [
            f"{genotype}:{'.' if '.' in genotype else quality}"
            for genotypes in _GENOTYPES
            for genotype in genotypes
            for quality in range(100)
        ]
    )
    indices, turned = placed["index"].to_numpy(), placed.select(b_first).to_numpy()
    step = _CHUNK_CELLS // len(samples) + 1
    with atomic(path) as scratch, scratch.open("wb") as file:
        file.write(f"{_HEADER}{''.join(contigs)}{titles}\n".encode())
        for start in range(0, len(placed), step):
            rows = indices[start : start + step]
            counts = calls[rows].astype(int)
            counts = np.where(turned[start : start + step] & (counts >= 0), 2 - counts, counts)
            quality = np.rint(-10 * np.log10(np.maximum(1 - confidence[rows], 1e-6))).astype(int)
            codes = (ploidy[rows].astype(int) * 4 + counts + 1) * 100 + quality
            cells = [fields.gather(own).alias(str(n)) for n, own in enumerate(codes.T)]
            fixed.slice(start, step).hstack(cells).write_csv(
                file, separator="\t", include_header=False, quote_style="never"
            )
