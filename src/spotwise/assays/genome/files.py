"""Where probes and genes lie on a genome.

Every frame has `chromosome start end`, in bases from 1 with the end included, null where a row
has no place.
"""

import logging
import re
from dataclasses import replace
from pathlib import Path

import polars as pl

from spotwise.assays.genome.settings import Unit
from spotwise.errors import InputError
from spotwise.formats.text.columns import mostly_numbers
from spotwise.formats.text.encoding import read_text
from spotwise.formats.text.header import Name, title_key
from spotwise.formats.text.table import MAX_EMPTY_CELLS, MISSING, Table, read_table
from spotwise.model import POSITION

log = logging.getLogger(__name__)

_CHROMOSOME = (
    *("chromosome", "chr", "chrom", "seqname", "seqnames"),
    *("chromosome name", "ChrName", "chromosome/scaffold name"),
)
_IN_UNITS: dict[Unit, tuple[str, ...]] = {
    "bp": ("position bp", "position (bp)", "start (bp)", "gene start (bp)"),
    "kb": ("position kb", "position (kb)", "start (kb)", "kb"),
    "mb": ("position mb", "position (mb)", "start (mb)", "mb"),
}
_START = (
    *("start", "chromStart", "txStart", "start position", "position", "pos", "PosBase", "maploc"),
    *("MapInfo", "physical position"),
    *(title for titles in _IN_UNITS.values() for title in titles),
)
_END = (
    *("end", "stop", "chromEnd", "txEnd", "end position"),
    *("end (bp)", "gene end (bp)", "end (kb)", "end (mb)"),
)
_FROM_ZERO = ("chromStart", "txStart")
_ID = ("ProbeName", "probe id", "probe", "id", "id_ref", "clone", "clone id", "BAC", "name", "gene")
_GENE = ("gene", "symbol", "gene name", "gene symbol", "name2", "name", "gene id", "id")
_SAMPLE = ("sample", "sample id", "sample name", "line", "cell line")
_SPOT: tuple[Name, ...] = ("block", ("row", "Spot-rowy"), ("column", "col", "Spot-colx"))
_WITH_LOCI = ("SystematicName", "chromosomal location", "location", "locus", *_ID)
_LOCUS = r"(?i)^(?<chromosome>chr[\w.]+):(?<start>\d{1,12})(?:-(?<end>\d{1,12}))?$"
_UNPLACED = (*MISSING, "#n/a", "0", "un", "chrun", "unknown", "unmapped")
_FRACTION = r"^[-+]?\d*[.,]\d+([eE][-+]?\d+)?$"
_NOT_RATIOS = r"(?i)b.?allele.?freq|\bbaf$|^(%?gc(.?content|%)?|weight|depth|p.?value|se|sd)$"
_BASES = {"bp": 1, "kb": 10**3, "mb": 10**6}
_MAX_POSITION = 10**12
_BED = ("chrom", "chromStart", "chromEnd", "name", "score", "strand")
_GFF = ("chrom", "source", "type", "start", "end", "score", "strand", "phase", "attributes")


def loci_in_names(names: pl.Series) -> pl.DataFrame:
    """Read names such as `chr17:033815770-033815814`."""
    parts = names.str.extract_groups(_LOCUS).struct.unnest()
    start, end = (pl.col(name).cast(pl.Int64) for name in ("start", "end"))
    return parts.select("chromosome", *_ends(start, end))


def read_probe_loci(path: Path, unit: Unit) -> pl.DataFrame:
    """The loci, with `id`, or `block row column`, or both."""
    text = read_text(path)
    table = _untitled(path, text) or read_table(
        path, required=[(*_CHROMOSOME, *_WITH_LOCI)], comments=True, text=text
    )
    loci = _loci(table, unit)
    if loci is None:
        raise table.error(
            "nothing says where the probes lie on the genome; `positions` needs a table with the "
            "columns `id`, `chromosome` and `position`, a NimbleGen pos file or a BED file"
        )
    if table.find(_ID):
        loci = loci.with_columns(id=table.text(_ID))
    if all(map(table.find, _SPOT)):
        places = zip(POSITION, _SPOT, strict=True)
        loci = loci.with_columns(table.integers(title).alias(name) for name, title in places)
    elif "id" not in loci:
        raise table.error("no column names the probes; title it `id`")
    return loci


def read_placed_ratios(
    path: Path, text: bytes, unit: Unit
) -> tuple[pl.DataFrame, pl.DataFrame] | None:
    """A table that has its own positions: the loci with `id`, and a column a sample beside them."""
    words = re.split(r'[\t\n,;"]', text[:20_000].decode(errors="ignore"))
    if text.startswith((b"!", b"^")) or not {*map(title_key, words)} & {
        *map(title_key, _CHROMOSOME)
    }:
        return None
    table = read_table(path, required=[_CHROMOSOME, _START], comments=True, text=text)
    table = table.without_totals(table.frame.columns[0])
    loci = _loci(table, unit)
    assert loci is not None
    described = {table.find(title) for title in (*_CHROMOSOME, *_START, *_END, *_ID, *_SAMPLE)}
    others = [name for name in table.frame.columns if name not in described]
    samples = [name for name in others if _holds_ratios(table.frame[name])]
    if not samples:
        raise table.error("there is no column of ratios beside the positions")
    if skipped := [name for name in others if name not in samples]:
        log.info("%s: not read as samples: %s", path, ", ".join(skipped))
    loci = loci.with_columns(id=table.text(_ID, optional=True))
    # Repeated titles are looked up by their distinct names.
    values = pl.DataFrame(
        list(map(replace(table, titles=(*table.frame.columns,)).numbers, samples))
    )
    if not table.find(_SAMPLE):
        return loci, values
    names = table.text(_SAMPLE)
    if len(samples) > 1:
        raise table.error(f"with a column `{names.name}`, keep one of {', '.join(samples)}")
    table.refuse(names.is_null(), names, "names no sample")
    if loci.n_unique() * names.n_unique() > len(loci) + MAX_EMPTY_CELLS:
        raise table.error(
            f"the samples in `{names.name}` share few probes, past the limit of "
            f"{MAX_EMPTY_CELLS:,} missing cells; give each design a table of its own"
        )
    long = loci.with_columns(values.to_series().alias("value"), sample=names)
    wide = long.pivot("sample", values="value", aggregate_function="median", maintain_order=True)
    return wide[:, : loci.width], wide[:, loci.width :]


def read_genes(path: Path) -> pl.DataFrame:
    """The loci, with `gene` and `reverse`, which is true on the minus strand."""
    text = read_text(path)
    table = _untitled(path, text) or read_table(
        path, required=[_GENE, _CHROMOSOME, _START], comments=True, text=text
    )
    loci = _loci(table, "bp")
    assert loci is not None
    if "attributes" in table.frame:
        keys = ("gene_name", "Name", "gene", "gene_id", "ID")
        found = (pl.col("attributes").str.extract(rf'(?:^|;)\s*{k}[= ]"?([^;"]+)') for k in keys)
        names = table.frame.select(pl.coalesce(found)).to_series()
        kinds = table.text("type")
        wanted = (kinds.str.contains(f"(?i)^({k})$") for k in (r"\w*gene", "mRNA|transcript"))
        rows = next((rows for rows in wanted if rows.any()), None)
        if rows is None:
            raise InputError(path, "no line has the type `gene`, `mRNA` or `transcript`")
        names = names.set(~rows.fill_null(False), None)
    else:
        names = table.text(_GENE)
    strands = table.text("strand", optional=True).str.to_lowercase()
    reverse = strands.is_in(["-", "-1", "minus", "reverse", "c"]).fill_null(False)
    forward = strands.is_in(["+", "1", "+1", "plus", "forward", "w", ".", "*", "?"])
    table.refuse(~(forward | reverse), strands, "is no strand; write + or -")
    if strands.is_null().all() and table.find(_END):
        # With no strand given, a gene that ends before it starts is on the minus strand.
        reverse = (table.numbers(_END) < table.numbers(_START)).fill_null(False)
        if not reverse.any():
            log.warning("%s gives no strands, so every gene is taken to start at its left", path)
    genes = loci.with_columns(gene=names, reverse=reverse).drop_nulls()
    if genes.is_empty():
        raise InputError(path, "no gene has both a name and a position")
    return genes


def _untitled(path: Path, text: bytes) -> Table | None:
    """A BED, GFF or GTF file as a table."""
    text = re.sub(rb"(?m)^(#|(track|browser)\b).*", b"", text.partition(b"##FASTA")[0])
    first = text[:100_000].lstrip().partition(b"\n")[0]
    titles: tuple[str, ...]
    if re.match(rb"([^\t]+\t){3}\d+\t\d+\t[^\t]+\t[-+.?]\t", first):
        titles = _GFF
    elif ".bed" in path.name.lower() and re.match(rb"\S+\s+\d+\s+\d+\b", first):
        text = text if b"\t" in first else re.sub(rb" +", b"\t", text)
        titles = (*_BED, *(f"field {n}" for n in range(len(_BED), len(first.split()))))
    else:
        return None
    titled = "\t".join(titles).encode() + b"\n" + text
    return read_table(path, required=titles[:1], text=titled, skipped=-1)


def _loci(table: Table, unit: Unit) -> pl.DataFrame | None:
    if not (table.find(_CHROMOSOME) and table.find(_START)):
        titled = (loci_in_names(table.text(title)) for title in _WITH_LOCI if table.find(title))
        return next((loci for loci in titled if loci["start"].count()), None)
    names = table.text(_CHROMOSOME)
    names = names.set(names.str.to_lowercase().is_in(_UNPLACED).fill_null(False), None)
    starts, ends = (_positions(table, title, unit) for title in (_START, _END))
    if unit == "auto":
        stated = [u for u, titles in _IN_UNITS.items() if table.find(titles) == starts.name]
        unit = stated[0] if stated else _unit(table.path, names, starts)
    start, end = ((pl.lit(cells) * _BASES[unit]).round().cast(pl.Int64) for cells in (starts, ends))
    if table.find(_START) == table.find(_FROM_ZERO):
        start += 1
    if not table.find(_END) and table.find("length"):
        end = start + pl.lit(table.integers("length", optional=True)).clip(1) - 1
    loci = pl.select(names.alias("chromosome"), *_ends(start, end))
    return loci.select(pl.when(pl.all_horizontal(pl.all().is_not_null())).then(pl.all()))


def _positions(table: Table, title: Name, unit: Unit) -> pl.Series:
    cells = table.text(title, optional=True)
    # Genome browsers write 1,234,567, and two commas can be no decimal mark.
    if cells.str.contains(r",\d{3},").any():
        table = replace(table, frame=table.frame.with_columns(cells.str.replace_all(",", "")))
    pointed = cells.str.contains(".", literal=True)
    if pointed.any() and cells.filter(pointed).str.contains(r"^[1-9]\d{0,2}\.\d{3}$").all():
        # Decimals are padded with zeros in every cell or in none.
        padded = cells.filter(pointed).str.ends_with("0").any()
        if unit == "bp" or (padded and not pointed.all()):
            table.refuse(pointed, cells, "seems to have a thousands separator; remove it")
    values = table.numbers(title, optional=True)
    table.refuse(~values.is_between(0, _MAX_POSITION), values, "is no position on a chromosome")
    return values


def _ends(start: pl.Expr, end: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    first, last = pl.min_horizontal(start, end), pl.max_horizontal(start, end)
    return pl.when(start.is_not_null()).then(first.clip(1)).alias("start"), last.clip(1).alias(
        "end"
    )


def _unit(path: Path, chromosomes: pl.Series, positions: pl.Series) -> Unit:
    furthest = positions.drop_nulls().to_numpy().max(initial=0)
    if furthest >= 10**6:
        return "bp"
    # Halves can be the middles of probes, in bases.
    fractions = (positions % 0.5 != 0).any()
    mammal = chromosomes.n_unique() >= 19
    unit: Unit = "bp"
    if furthest < 1000 and (fractions or (mammal and 150 < furthest < 300)):
        unit = "mb"
    elif fractions or (mammal and 150_000 < furthest < 300_000):
        unit = "kb"
    say = log.info if unit == "bp" else log.warning
    say("%s: positions end at %g, and are read as %s; set `unit` if not", path, furthest, unit)
    return unit


def _holds_ratios(cells: pl.Series) -> bool:
    """Whole numbers are counts or labels."""
    if re.search(_NOT_RATIOS, cells.name):
        return False
    cells = cells.gather_every(len(cells) // 5000 + 1)
    return cells.str.contains(_FRACTION).any() and mostly_numbers(cells)
