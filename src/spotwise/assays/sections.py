"""The report's section on each of the other assays, made from its folder of results."""

from importlib import import_module
from pathlib import Path

from spotwise.report.sections.assay import Section


def assay_section(name: str, folder: Path) -> Section:
    section: Section = import_module(f"{__package__}.{name}.section").section(folder)
    return section
