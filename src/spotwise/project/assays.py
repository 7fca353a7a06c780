"""The traits of a project's assay."""

from importlib import import_module

from spotwise.assays.traits import Assay
from spotwise.project.settings import Config


def assay_of(config: Config) -> Assay:
    if config.assay == "expression":
        return Assay(clusters=True, contrasts=True)
    assay: Assay = import_module(f"spotwise.assays.{config.assay}.traits").ASSAY
    return assay
