"""Which contrasts a project tests, settled before any job starts."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import count

from spotwise.errors import SpotwiseError
from spotwise.expression.contrast import parse_contrast
from spotwise.expression.design import Design

_NO_REPLICATES = "no sample has a replicate, so the noise cannot be measured"


def choose_contrasts(
    asked: Mapping[str, str] | None, design: Design | None
) -> tuple[dict[str, str], str | None]:
    """The contrasts by name, and why there are none if so. An ungrouped matrix has no design."""
    if asked:
        _check(asked, design)
        return dict(asked), None
    if asked is not None:
        return {}, "`contrasts` is empty"
    if design is None:
        return {}, "the matrix's columns have no groups; name the replicates in `matrix.groups`"
    if not design.replicated:
        return {}, _NO_REPLICATES
    if design.reference is None:
        return {}, "there is no reference to compare with; set `reference` or `contrasts`"
    slides = Counter(place for pair in design.pairs if pair[0] != pair[1] for place in pair)
    contrasts: dict[str, str] = {}
    taken: set[str] = set()
    for place, sample in enumerate(design.samples):
        if slides[place] > 1 and sample != design.reference:
            name = _unused(f"{_plain(sample)}_vs_{_plain(design.reference)}", taken)
            taken.add(name.casefold())
            contrasts[name] = f"`{sample}` - `{design.reference}`"
    if not contrasts:
        return {}, "only the reference has replicates; to test with its noise, set `contrasts`"
    return contrasts, None


def _check(asked: Mapping[str, str], design: Design | None) -> None:
    if design is None:
        raise SpotwiseError("contrasts: they compare groups of columns; set `matrix.groups`")
    for name, text in asked.items():
        try:
            terms = parse_contrast(text, design.names)
        except SpotwiseError as error:
            raise SpotwiseError(f"contrasts.{name}: {error}") from None
        if set(terms) == {design.reference}:
            raise SpotwiseError(f"contrasts.{name}: `{text}` is the reference; write `A - B`")
        if min(terms.values()) > 0 and not (design.reference or design.baseline):
            raise SpotwiseError(f"contrasts.{name}: there is no reference; write `A - B`")
    if not design.replicated:
        raise SpotwiseError(f"contrasts: {_NO_REPLICATES}; add replicates or remove `contrasts`")


def _plain(sample: str) -> str:
    return re.sub(r"[^\w.+-]", "_", sample).lstrip(".-")[:40]


def _unused(stem: str, taken: set[str]) -> str:
    names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    return next(name for name in names if name.casefold() not in taken)
