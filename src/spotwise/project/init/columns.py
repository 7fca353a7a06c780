"""Spot tables of no known program whose titles are limma's: `R`, `G`, `Rb` and `Gb`."""

import re
from collections.abc import Sequence

from spotwise.formats.text.header import title_key

_PATTERNS = ("*", "{slide}.*", "{slide}_*", "{slide} *", "*.{slide}", "*_{slide}", "* {slide}")
_LETTERS = {"red": "R", "green": "G", "red_background": "Rb", "green_background": "Gb"}
_OTHERS = {
    "id": ("id", "name", "reporter_id", "probe_id", "probe", "gene_id", "gene", "orf"),
    "name": ("name", "gene_symbol", "symbol", "gene_name"),
    "kind": ("control_type", "kind", "type"),
}


def limma_columns(titles: Sequence[str]) -> tuple[dict[str, str], list[str]] | None:
    """The settings under `tables`, and the slides that share the table, if several do."""
    present = set(titles)
    for pattern in _PATTERNS:
        keys = {key: pattern.replace("*", letters) for key, letters in _LETTERS.items()}
        red = re.compile(re.escape(keys["red"]).replace(r"\{slide\}", "(.+)"))
        slides = [match[match.lastindex or 0] for match in map(red.fullmatch, titles) if match]
        whole = {
            key: title
            for key, title in keys.items()
            if all(title.replace("{slide}", slide) in present for slide in slides)
        }
        if slides and "green" in whole:
            return whole | _spot_columns(titles), slides if "{slide}" in keys["red"] else []
    return None


def _spot_columns(titles: Sequence[str]) -> dict[str, str]:
    own = {title_key(title): title for title in titles}
    keys = {}
    if "block" not in own and {"gridrow", "gridcol"} <= own.keys():
        keys["block"] = f"{own['gridrow']},{own['gridcol']}"
    for key, names in _OTHERS.items():
        if title := next(filter(None, (own.get(title_key(name)) for name in names)), None):
            keys[key] = title
    return keys
