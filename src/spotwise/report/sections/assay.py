"""An assay's part of the report. All of its text is plain, and the page escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
from matplotlib.figure import Figure


@dataclass(frozen=True)
class Plot:
    name: str
    """Its file's name under results/figures/, without a suffix."""
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Listing:
    caption: str
    rows: pl.DataFrame
    """The most telling rows, a thousand at most."""


@dataclass(frozen=True)
class Section:
    title: str
    summary: str
    """What was found, for the first screen."""
    methods: str
    """For the methods paragraph, with any citation."""
    attention: Sequence[str] = ()
    plots: Sequence[Plot] = ()
    listings: Sequence[Listing] = ()
