"""A table of each oligo probe's sequence."""

from pathlib import Path

import polars as pl

from spotwise.formats.text.table import read_table

_NAME = ("oligo", "probe", "name", "id")
_SEQUENCE = ("sequence", "seq")


def read_oligos(path: Path) -> dict[str, str]:
    """Sequences in capitals, by name. N, for any base, may stand at either end."""
    table = read_table(path, required=[_NAME, _SEQUENCE], comments=True)
    table = table.without_totals(table.text(_NAME).name)
    names, cells = table.text(_NAME), table.text(_SEQUENCE)
    sequences = cells.str.to_uppercase().str.replace_all(r"\s|^5['\u2032]-?|-?3['\u2032]$", "")
    sound = sequences.str.contains("^N*[ACGT]{6,}N*$").fill_null(False)
    table.refuse(~sound, cells, "is not six or more of A, C, G and T, with N only at the ends")
    table.refuse(names.is_null(), names, "names no oligo")
    pairs = pl.DataFrame({"name": names.str.to_lowercase(), "sequence": sequences})
    clash = pairs.to_struct().is_first_distinct() & ~pairs["name"].is_first_distinct()
    table.refuse(clash, names, "has two sequences; keep one")
    return dict(zip(names, sequences, strict=True))
