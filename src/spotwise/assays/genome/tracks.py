"""Files for genome browsers, from frames whose `start` and `end` count from 1, the end included.

SEG counts in the same way. BED and bedGraph count from 0 and leave the end out, so only the start
differs.
"""

import re
from pathlib import Path

import polars as pl
import polars.selectors as cs

from spotwise.formats.text.output import atomic, printable

_FROM_ZERO = ("chromosome", pl.col("start") - 1, "end")


def write_seg(segments: pl.DataFrame, path: Path) -> None:
    """With DNAcopy's titles. Browsers plot the last column."""
    titles = {"sample": "ID", "chromosome": "chrom", "start": "loc.start", "end": "loc.end"}
    titles |= {"probes": "num.mark", "log2_ratio": "seg.mean"}
    _write(segments.select(*titles).rename(titles), path, "\t".join(titles.values()) + "\n")


def write_bed(regions: pl.DataFrame, path: Path, name: pl.Expr, score: pl.Expr) -> None:
    """Five columns and no track line, as bedtools takes it. Scores are cut to 0 to 1000."""
    score = score.clip(0, 1000).round().cast(pl.Int32)
    _write(regions.select(*_FROM_ZERO, name=name, score=score), path)


def write_bedgraph(probes: pl.DataFrame, path: Path, value: str) -> None:
    """The format forbids overlaps, so each probe ends where the next begins."""
    probes = probes.sort(pl.col("chromosome").rle_id(), "start", maintain_order=True)
    following = pl.col("start").shift(-1).over("chromosome")
    apart = probes.with_columns(end=pl.min_horizontal("end", following - 1))
    shown = apart.filter(pl.col("end") >= pl.col("start")).select(*_FROM_ZERO, value)
    _write(shown, path, "track type=bedGraph\n")


def bedgraph_name(sample: str) -> str:
    """A file name that stays in its folder and differs between samples."""
    return re.sub(r"[^\w+.-]|^\.", lambda mark: f"%{ord(mark[0]):02X}", sample) + ".bedGraph"


def _write(frame: pl.DataFrame, path: Path, first_line: str = "") -> None:
    # These formats know no quoting, and their readers may split at any white space.
    words = frame.lazy().with_columns(cs.string().str.replace_all(r'[\s"]', "_"))
    with atomic(path) as scratch, scratch.open("wb") as file:
        file.write(first_line.encode())
        printable(words).collect().write_csv(
            file, separator="\t", include_header=False, quote_style="never"
        )
