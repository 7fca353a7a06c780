"""A GO slim: an OBO file, or any list or table of GO ids."""

import re
from pathlib import Path

import polars as pl

from spotwise.errors import InputError
from spotwise.formats.text.encoding import read_text


def read_slim(path: Path) -> pl.Series:
    """The distinct ids of a slim's terms."""
    text = read_text(path).upper()
    if b"[TERM]" in text:
        ids = re.findall(rb"(?m)^[ \t]*ID:\s*(GO:\d{7})", text)
    else:
        ids = re.findall(rb"GO:\d{7}", re.sub(rb'(?m)^[ \t"]*[#!].*', b"", text))
    if not ids:
        raise InputError(path, "names no GO term; give an OBO file, or ids such as GO:0006412")
    return pl.Series("term", [term.decode() for term in dict.fromkeys(ids)])
