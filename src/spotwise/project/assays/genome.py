"""What the rules of the assays along a genome share."""

from pathlib import Path
from typing import TYPE_CHECKING

from spotwise.formats.spot_tables.foreign import program_of
from spotwise.formats.text.encoding import read_text
from spotwise.project.assays import Assay
from spotwise.workflow.checksums import file_checksum
from spotwise.workflow.flags import flags, setting_flags

if TYPE_CHECKING:
    from spotwise.workflow.plan import Plan

# A change in one channel also moves a spot's mean intensity, so loess would take part of it away.
# Slides are merged by the assay, which needs each spot's place and may have several references.
ALONG_A_GENOME = Assay(defaults={"normalize": {"within": "median"}}, expression=False)


def ratio_files(plan: "Plan", normalized: list[str]) -> list[str]:
    """A matrix is read as it is, since it may hold the positions too."""
    return [str(plan.config.matrix.file)] if plan.config.matrix else normalized


def genome_flags(plan: "Plan") -> list[str]:
    words = plan.section_flags(plan.config.assay)
    if matrix := plan.config.matrix:
        return words + setting_flags(matrix, without=("file", "groups"))
    slides = plan.project.slides.values()
    words.append("--keep-normalization")
    return words + flags(
        positions=_agilent_tables(plan),
        slides=plan.slides,
        verdicts="results/slides.tsv",
        cy3=[slide.cy3 or "" for slide in slides],
        cy5=[slide.cy5 or "" for slide in slides],
        reference=plan.config.reference,
    )


def genome_sources(plan: "Plan") -> list[str]:
    files = [plan.config.matrix.file] if plan.config.matrix else _agilent_tables(plan)
    return [*plan.section_sources(plan.config.assay), *map(file_checksum, files)]


def _agilent_tables(plan: "Plan") -> list[Path]:
    """They hold their probes' positions, in a column that spots.tsv may not keep."""
    if "positions" in plan.section_files(plan.config.assay) or plan.config.layout:
        return []
    files = [plan.project.slides[name].files[0] for name in plan.imported]
    return files if files and program_of(read_text(files[0])) == "Agilent" else []
