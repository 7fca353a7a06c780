"""Rows that hold other clones on some slides.

A printer takes a row of every block from the same few plates. So where two print runs share their
first plates and not their last, the slides resemble each other but for whole rows of all blocks.
"""

from collections.abc import Sequence

import numpy as np

from spotwise.expression.check.finding import Finding, named
from spotwise.expression.check.pattern import TIGHT, correlations, largest_group, surely_exceeds
from spotwise.expression.check.survey import Survey

_FEWEST_ROWS = 8
"""In a smaller block a row is often one kind of sample, and may differ for that reason."""
_MOST_SPOTS = 1000
"""Of a row. They tell a correlation to within 0.03."""


def odd_rows(surveys: Sequence[Survey]) -> dict[str, list[int]]:
    """By slide, the rows in which it is unlike a group of others that agree.

    Parameters
    ----------
    surveys
        Slides of one layout.
    """
    if len(surveys) < 3 or surveys[0].print.shape[1] < _FEWEST_ROWS:
        return {}
    printed = surveys[0].print
    genes = printed.spread((printed.spots["kind"] == "gene").to_numpy()) == 1
    found, agreed = np.zeros((2, printed.shape[1], len(surveys)))
    spots = np.zeros((printed.shape[1], 1), int)
    for row in range(printed.shape[1]):
        chosen = np.flatnonzero(genes[:, row])
        chosen = chosen[:: len(chosen) // _MOST_SPOTS + 1]
        values = np.array([one.pattern[:, row].ravel()[chosen] for one in surveys])
        pairwise = correlations(values)
        group = largest_group(pairwise, TIGHT)
        # Each slide's mean correlation with the group's other members.
        found[row] = (pairwise[:, group].sum(axis=1) - group) / np.maximum(group.sum() - group, 1)
        agreed[row] = np.median(found[row, group]) * (~group & values.any(axis=1))
        spots[row] = len(chosen)
    usual = np.minimum(agreed, np.median(found, axis=0))
    odd = (usual > TIGHT) & (found < usual / 2) & surely_exceeds(usual, found, spots)
    return {
        one.slide.name: (np.flatnonzero(rows) + 1).tolist()
        for one, rows in zip(surveys, odd.T, strict=True)
    }


def rows_finding(slide: str, rows: Sequence[int]) -> Finding:
    """The warning for the rows that `odd_rows` found.

    Parameters
    ----------
    slide
        The slide's name.
    rows
        Counted from 1.
    """
    return Finding(
        slide,
        f"In {named('row', rows)} of its blocks it does not resemble slides that agree with each "
        "other, so those spots have weight 0. Its print run may have had other clones there; "
        "analyse each print run in a project of its own.",
    )
