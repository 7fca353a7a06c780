"""Which pictures and tables go into the page, and which into the folder beside it."""

import io
from collections.abc import Iterable, Sequence

from PIL import Image

from spotwise.formats.results.views import Part, as_part
from spotwise.report.figures.composite import jpeg, scaled

BUDGET = 24_000_000
"""Bytes of parts in a page. As text they take a third more, and the charting library adds 5 MB."""
_OVERVIEWS = 5_000_000


class PageParts:
    """Gathers parts, the most needed first. A part that several slides share is kept once."""

    def __init__(self) -> None:
        self.inside: dict[str, Part] = {}
        self.beside: dict[str, Part] = {}

    def need(self, part: Part) -> str:
        """Put it into the page, whatever its size."""
        self.inside[part.name] = part
        return part.name

    def offer(self, parts: Iterable[Part]) -> bool:
        """Put all of them into the page if they fit, or else all beside it."""
        new = {part.name: part for part in parts if part.name not in self.inside}
        fits = sum(part.size for part in (self.inside | new).values()) <= BUDGET
        (self.inside if fits else self.beside).update(new)
        return fits


def within_budget(overviews: Sequence[Part]) -> list[Part]:
    """The slides' small pictures, made smaller still if there are many."""
    share = _OVERVIEWS / max(sum(part.size for part in overviews), 1)
    if share >= 1:
        return list(overviews)
    pictures = (Image.open(io.BytesIO(part.read())) for part in overviews)
    return [as_part(jpeg(scaled(picture, 0.9 * share), 60), "jpg") for picture in pictures]
