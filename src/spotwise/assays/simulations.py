"""A small simulated project for each of the other assays, with its truth."""

from collections.abc import Mapping
from importlib import import_module

import polars as pl

Files = Mapping[str, pl.DataFrame | str]
"""Tables and texts, by their path in the project's folder."""


def simulate_assay(name: str, seed: int) -> Files:
    files: Files = import_module(f"{__package__}.{name}.simulation").simulate_project(seed)
    return files
