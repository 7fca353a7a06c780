"""Concatemer reads to ditags and tags, and libraries to one table of counts."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from spotwise.assays.sage.settings import SageSettings
from spotwise.errors import SpotwiseError
from spotwise.model import Array, Integers

log = logging.getLogger(__name__)

_SHORT, _LONG = 10, 17
_COMPLEMENT = np.frombuffer(bytes.maketrans(b"ACGT", b"TGCA"), np.uint8)
_LEAST_DITAGS = 0.2
"""Of the stretches between sites. Concatemers have about 0.9, and other DNA 0.02."""


@dataclass(frozen=True)
class Tally:
    """What became of a library's reads. A table of counts has none of it."""

    reads: int | None = None
    wrong_length: int | None = None
    """Stretches between two sites that are too short or too long for a ditag."""
    ditags: int | None = None
    repeated_ditags: int | None = None
    low_quality: int | None = None
    """Tags, not ditags."""


@dataclass(frozen=True)
class Library:
    counts: pl.DataFrame
    """`tag count`."""
    tally: Tally


def library_from_reads(reads: pl.DataFrame, settings: SageSettings) -> Library:
    """Count the tags in a frame of `sequence` and `quality` (as in FASTQ, or null)."""
    sizes = reads["sequence"].str.len_bytes()
    bases = _joined(reads["sequence"])
    best = pl.col("sequence").str.replace_all(".", "~")
    scores = _joined(reads.select(pl.coalesce("quality", best)).to_series())
    sites = _sites(bases, settings.site)
    read = np.searchsorted(np.cumsum(sizes.to_numpy().astype(np.int64) + 1), sites, side="right")
    within = read[1:] == read[:-1]
    starts, ends = sites[:-1][within] + len(settings.site), sites[1:][within]
    length, fits = _protocol(ends - starts, settings)
    starts, ends = starts[fits], ends[fits]

    # Either strand of a ditag may be the one that is read.
    width = int((ends - starts).max())
    past = np.arange(width) >= (ends - starts)[:, None]
    forward = sliding_window_view(np.pad(bases, (0, width)), width)[starts]
    reverse = _COMPLEMENT[sliding_window_view(np.pad(bases, (width, 0)), width)[ends, ::-1]]
    forward[past] = reverse[past] = 0
    windows = sliding_window_view(scores, length)
    ditags = pl.DataFrame(
        {
            "left": _text(forward),
            "right": _text(reverse),
            "left_quality": windows[starts].mean(axis=1) - 33,
            "right_quality": windows[ends - length].mean(axis=1) - 33,
        }
    )
    if settings.repeated_ditags == "drop":
        worse = pl.min_horizontal("left_quality", "right_quality")
        ditags = ditags.sort(worse, descending=True, maintain_order=True).filter(
            pl.min_horizontal("left", "right").is_first_distinct()
        )
    tags = pl.concat(
        ditags.select(tag=pl.col(side).str.head(length), quality=f"{side}_quality")
        for side in ("left", "right")
    )
    good = tags.filter(
        pl.col("quality") >= settings.min_quality, ~pl.col("tag").str.contains("[^ACGT]")
    )
    tally = Tally(
        reads=len(reads),
        wrong_length=int((~fits).sum()),
        ditags=len(starts),
        repeated_ditags=len(starts) - len(ditags),
        low_quality=len(tags) - len(good),
    )
    return Library(good.group_by("tag").agg(count=pl.len().cast(pl.Int64)), tally)


def library_from_counts(tags: pl.Series, counts: pl.Series, settings: SageSettings) -> Library:
    """Tags may be written with their site or without."""
    frame = pl.DataFrame({"tag": tags, "count": counts})
    if tags.str.starts_with(settings.site).all():
        frame = frame.with_columns(pl.col("tag").str.slice(len(settings.site)))
    unread = pl.col("tag").str.contains("[^ACGT]")
    tally = Tally(low_quality=int(frame.filter(unread)["count"].sum()))
    return Library(frame.filter(~unread, pl.col("count") > 0), tally)


def tag_counts(
    libraries: Mapping[str, Library], settings: SageSettings
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`tag` and a column a library, the commonest first; and a row of totals for each library."""
    length = _common_length(libraries, settings)
    linker = pl.col("tag").is_in(linker_tags(settings.linkers, length))
    counts = pl.DataFrame(schema={"tag": pl.String})
    rows = []
    for name, library in libraries.items():
        cut = library.counts.group_by(pl.col("tag").str.head(length)).agg(pl.sum("count"))
        kept = cut.filter(~linker)
        if kept.is_empty():
            raise SpotwiseError(f"library `{name}` has no tags but linkers")
        counts = counts.join(kept.rename({"count": name}), "tag", how="full", coalesce=True)
        totals = {"linker": cut.filter(linker)["count"].sum(), "tags": kept["count"].sum()}
        rows.append({"library": name, **asdict(library.tally), **totals, "distinct": len(kept)})
    total = pl.sum_horizontal(pl.nth(range(1, counts.width)))
    table = pl.DataFrame(rows, infer_schema_length=None).cast({pl.Null: pl.Int64})
    return counts.fill_null(0).sort(-total, "tag"), table


def linker_tags(linkers: Sequence[str], length: int) -> list[str]:
    """The tags that a linker gives with one base changed, lost or gained."""
    tags = set()
    for linker in linkers:
        if len(linker) < length:
            log.warning("The linker %s is shorter than a tag, so its tags stay", linker)
            continue
        for place in range(length):
            head, tail = linker[:place], linker[place + 1 :]
            for base in "ACGT":
                tags |= {head + base + tail, head + base + linker[place:], head + tail + base}
    return sorted({tag[:length] for tag in tags})


def _joined(texts: pl.Series) -> Array:
    return np.frombuffer(texts.str.join("\n").item().encode(), np.uint8)


def _text(rows: Array) -> pl.Series:
    return pl.Series(np.ascontiguousarray(rows).view(f"S{rows.shape[1]}").ravel()).cast(pl.String)


def _sites(bases: Array, site: str) -> Integers:
    found = np.ones(max(len(bases) - len(site) + 1, 0), bool)
    for offset, base in enumerate(site.encode()):
        found &= bases[offset : offset + len(found)] == base
    return np.flatnonzero(found)


def _protocol(gaps: Integers, settings: SageSettings) -> tuple[int, Array]:
    """The length of the tags, and which stretches between sites are ditags of them."""
    asked = settings.tag_length or _SHORT
    lengths = [length for length in (_SHORT, _LONG) if length >= asked] or [asked]
    # Long tags are joined by a two-base overhang, which both of them count.
    ranges = {n: (2 * n - 2 * (n > _SHORT), 2 * n + 4) for n in lengths}
    fits = {n: (gaps >= least) & (gaps <= most) for n, (least, most) in ranges.items()}
    length = max(fits, key=lambda n: fits[n].sum())
    if fits[length].sum() <= _LEAST_DITAGS * len(gaps):
        wanted = " or ".join(f"{least} to {most}" for least, most in ranges.values())
        raise SpotwiseError(
            f"{fits[length].sum()} of the {len(gaps)} stretches between {settings.site} sites have "
            f"a ditag's {wanted} bases; are these concatemers, with this `site` and `tag_length`?"
        )
    return min(length, settings.tag_length or length), fits[length]


def _common_length(libraries: Mapping[str, Library], settings: SageSettings) -> int:
    lengths = {}
    for name, library in libraries.items():
        if library.counts.is_empty():
            raise SpotwiseError(f"library `{name}` has no usable tag; check `min_quality`")
        lengths[name] = len(library.counts["tag"][0])
    shortest = min(lengths, key=lengths.__getitem__)
    length = settings.tag_length or lengths[shortest]
    if length > lengths[shortest]:
        raise SpotwiseError(
            f"`tag_length` is {length}, and the tags of `{shortest}` have {lengths[shortest]} bases"
        )
    if max(lengths.values()) > lengths[shortest] and not settings.tag_length:
        log.warning("All tags are cut to %d bases, the length of those of `%s`", length, shortest)
    return length
