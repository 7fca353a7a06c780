"""The settings that copy number and ChIP-chip share."""

from pathlib import Path
from typing import Literal

from spotwise.settings.base import Settings

Unit = Literal["auto", "bp", "kb", "mb"]


class GenomeSettings(Settings):
    unit: Unit = "auto"
    """Of the positions. `auto` is bases, unless fractions or the lengths of a mammal's chromosomes
    show them to be kilobases or megabases."""


class GenomeSection(Settings):
    positions: Path | None = None
    """Where the probes lie: a table with `id` (or `block`, `row` and `column`), `chromosome` and
    `position` (or `start` and `end`), a NimbleGen pos file or a BED file. Leave it out if the data
    has these columns itself, or names its probes like `chr17:33815770-33815814`, as Agilent's."""
