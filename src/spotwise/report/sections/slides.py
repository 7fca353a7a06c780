"""The slides' verdicts, and the corrections that the review starts from."""

from typing import Any

from spotwise.formats.sheets.corrections import Remarked, as_cell
from spotwise.report.results import SlideResults


def describe_slide(results: SlideResults) -> dict[str, Any]:
    """The view's summary, with `status`: `pass`, `warn` or `fail`."""
    summary, slide = dict(results.view.summary), results.slide
    del summary["densities"]
    return summary | {
        "name": slide.name,
        "cell": as_cell(slide.name),
        "cy3": slide.cy3,
        "cy5": slide.cy5,
        "reasons": results.reasons,
        "status": results.verdict,
    }


def describe_corrections(corrections: Remarked, file: str) -> dict[str, Any]:
    """Text comes as the cells that the page is to write, so the format has one writer of text."""
    cells = {text: as_cell(text) for text in {t for one in corrections.lines for t in one[::2]}}
    lines = [
        vars(fix) | {"slide": slide, "cell": cells[slide], "note": cells[note]}
        for slide, fix, note in corrections.lines
    ]
    return {"file": file, "lines": lines, "comments": corrections.comments}
