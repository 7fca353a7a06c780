"""The Axon text container that GAL and GPR files share."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import polars as pl

from spotwise.formats.text.output import atomic, printable


def read_records(preamble: Iterable[str]) -> dict[str, str]:
    """The `Key=Value` lines above the titles, with keys in lower case and without spaces."""
    pairs = (line.strip('"\t,; ').partition("=") for line in preamble)
    return {re.sub(r"\s", "", key).lower(): value.strip() for key, is_, value in pairs if is_}


def write_atf(records: Mapping[str, str], frame: pl.LazyFrame, path: Path) -> None:
    """Write records and a table. GenePix and limma both need the counts to be exact."""
    titles = frame.collect_schema().names()
    lines = [
        "ATF\t1.0",
        f"{len(records)}\t{len(titles)}",
        *('"{}={}"'.format(key, re.sub('["\r\n]', " ", value)) for key, value in records.items()),
        "\t".join(f'"{title}"' for title in titles),
    ]
    # Other programs take a line for a spot, whatever the quotes say.
    one_line = frame.with_columns(pl.col(pl.String).str.replace_all("[\r\n]", " "))
    with atomic(path) as scratch, scratch.open("wb") as file:
        file.write("\n".join([*lines, ""]).encode(errors="replace"))
        file.flush()
        printable(one_line).sink_csv(file, separator="\t", include_header=False)
