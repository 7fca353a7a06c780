"""What the assays along a genome share in a project."""

from collections.abc import Sequence
from pathlib import Path

from spotwise.assays.traits import Assay
from spotwise.formats.spot_tables.foreign import program_of
from spotwise.formats.text.encoding import read_text

# A change in one channel also moves a spot's mean intensity, so loess would take part of it away.
# Slides are merged by the assay, which needs each spot's place and may have several references.
ALONG_A_GENOME = Assay(defaults={"normalize": {"within": "median"}}, expression=False)


def with_positions(tables: Sequence[Path]) -> list[Path]:
    """The spot tables, if they are Agilent's: those hold positions that spots.tsv may not keep."""
    return list(tables) if tables and program_of(read_text(tables[0])) == "Agilent" else []
