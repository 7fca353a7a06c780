"""The values in GEO's series matrix and SOFT files."""

import re
from collections import defaultdict
from pathlib import Path

import polars as pl

from spotwise.errors import InputError, unused_setting
from spotwise.formats.text.table import read_table

_BEGIN = rb'(?mi)^"?!(series_matrix|dataset|sample)_table_begin.*\n'
_END = rb'(?mi)^"?!\w+_table_end'
_SAMPLE_LINES = (rb"\n!Series_sample_id *=", rb"\n\^SAMPLE *=")
_HEADING = rb'(?mi)^"?(\^(series|sample|platform|dataset) *=|!series_(title|geo_accession))'
_ON_VALUES = rb'(?i)\n"?(?:#VALUE|!Sample_data_processing|!dataset_value_type)\b(.*)'


def value_notes(text: bytes) -> str:
    """What the submitters wrote about their values."""
    return b" ".join(set(re.findall(_ON_VALUES, text))).decode(errors="replace")


def is_geo(text: bytes) -> bool:
    return bool(re.search(_HEADING, text[:100_000]) or re.search(_BEGIN, text[:100_000]))


def read_geo(text: bytes, path: Path, platform: str | None) -> pl.DataFrame:
    """`gene`, which is the platform's ID_REF, then a column for each sample's accession."""
    platforms: dict[str, list[pl.DataFrame]] = defaultdict(list)
    closing, start, line = re.compile(_END), 0, 0
    for begin in re.finditer(_BEGIN, text):
        end = closing.search(text, begin.end())
        if not end:
            raise InputError(path, "the last table has no end; download the file again")
        above = text[start : begin.end()]
        body = text[begin.end() : end.start()]
        line += above.count(b"\n")
        table = read_table(path, required=["ID_REF"], text=body, skipped=line)
        line, start = line + body.count(b"\n"), end.start()
        if table.frame.is_empty():
            continue
        ids = table.text("ID_REF").alias("gene")
        table.refuse(ids.is_null(), table.text("ID_REF"), "names no gene; give every row an id")
        if begin[1].lower() != b"sample":
            _check_platform(above, platform, path)
            titles = table.frame.columns[1:]
            samples = [title for title in titles if title.startswith("GSM")] or titles
            return pl.DataFrame([ids, *map(table.numbers, samples)])
        table.refuse(~ids.is_first_distinct(), table.text("ID_REF"), "is listed twice")
        name = _last(rb"\^sample", above) or f"line {line}"
        sample = pl.DataFrame([ids, table.numbers("VALUE").alias(name)])
        platforms[_last(rb"!sample_platform_id", above)].append(sample)
    listed, present = (len(re.findall(mark, text)) for mark in _SAMPLE_LINES)
    if platforms and (present < listed or _last_has_lost_its_table(text[start:])):
        raise InputError(path, "it ends before its last sample; download the file again")
    if not platforms:
        raise InputError(path, "this GEO file holds no values; use the series' supplementary files")
    # An ID_REF means another gene on another platform.
    chosen = platform or (next(iter(platforms)) if len(platforms) == 1 else None)
    if chosen is None or chosen not in platforms:
        choices = ", ".join(f"{name} ({len(found)})" for name, found in platforms.items())
        raise InputError(
            path,
            f"the samples are on the platforms {choices}, whose ids do not correspond; "
            "choose one with `spotwise import-matrix --platform`",
        )
    genes = pl.concat(s.select("gene") for s in platforms[chosen]).unique(maintain_order=True)
    aligned = (genes.join(s, "gene", "left", maintain_order="left") for s in platforms[chosen])
    return genes.with_columns(sample.to_series(1) for sample in aligned)


def _check_platform(heading: bytes, platform: str | None, path: Path) -> None:
    """A series matrix or data set has one table, so there is nothing to choose from."""
    lines = re.findall(rb'(?mi)^"?!(?:sample_platform_id|dataset_platform)\b(.*)', heading)
    named = re.findall(r"\w+", b" ".join(lines).decode())
    if platform and set(named) != {platform}:
        unused_setting(
            f"the file's one table is not of the platform {platform} alone; remove `platform`", path
        )


def _last_has_lost_its_table(tail: bytes) -> bool:
    """A sample with no values says so in its last line: a row count of 0."""
    _, heading, sample = tail.rpartition(b"\n^SAMPLE")
    return bool(heading) and not re.search(rb"!Sample_data_row_count *= *0", sample)


def _last(key: bytes, text: bytes) -> str:
    found = re.findall(rb"(?mi)^%b *= *(\S+)" % key, text)
    return found[-1].decode() if found else ""
