"""The first screen of the report in a few lines, with which a run ends."""

from collections.abc import Iterator, Mapping
from typing import Any

_MOST = 5


def headlines(text: Mapping[str, Any]) -> Iterator[str]:
    """`text` is that of the page."""
    if slides := text["slides"]:
        doubted = [slide["name"] for slide in slides if slide["status"] != "pass"]
        names = f" ({', '.join(doubted[:_MOST])}{', ...' * bool(doubted[_MOST:])})" * bool(doubted)
        yield f"Slides: {len(slides) - len(doubted):,} passed, {len(doubted):,} doubted{names}."
    if matrix := text["matrix"]:
        yield f"Genes: {matrix['rows']:,} in {len(matrix['samples']):,} sample(s)."
    for one in text["contrasts"][:_MOST]:
        changed = f"{one['up']:,} up and {one['down']:,} down"
        yield f"Changes, {one['comparison']}: {changed} at {text['fdr']} FDR."
    for one in text["clusterings"][:_MOST]:
        held = f", which hold {one['clustered']:,} genes" * bool(one["clusters"])
        yield f"Clusters, {one['name']}: {len(one['clusters']) or 'none'}{held}."
    for section in text["sections"]:
        yield f"{section['title']}: {section['summary']}"
