"""Write a simulated project or slide, with its truth."""

import logging
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from spotwise.assays.simulations import Files, simulate_assay
from spotwise.errors import InputError, SpotwiseError
from spotwise.formats.layouts.gal import write_gal
from spotwise.formats.scans.scan import write_scan
from spotwise.formats.text.output import write_tsv
from spotwise.formats.text.table import read_table
from spotwise.project.demo import SAMPLE_DATA
from spotwise.settings.image import counts
from spotwise.settings.simulate import SimulateSettings
from spotwise.shipped import bundled
from spotwise.simulate.experiment import simulate_experiment
from spotwise.simulate.hard import ALL_CONDITIONS
from spotwise.simulate.slide import SlideSpec, simulate_slide

log = logging.getLogger(__name__)

_NOT_SIMULATED = ("README.md", "config/config.yaml", "go/*.*")


def write_simulation(directory: Path, settings: SimulateSettings | None = None) -> None:
    """`spotwise simulate --help` explains the parameters."""
    settings = settings or SimulateSettings()
    spec = _slide_spec(settings)
    if directory.exists() and any(directory.iterdir()):
        raise InputError(directory, "is not empty; choose a new folder")
    directory.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial.", dir=directory) as name:
        scratch = Path(name)
        if spec:
            _write_slide(spec, settings.seed, scratch)
        elif settings.assay:
            _write_files(simulate_assay(settings.assay, settings.seed), scratch)
        else:
            _write_project(settings.seed, scratch)
        for path in list(scratch.iterdir()):
            path.rename(directory / path.name)
    log.info(f"Wrote a simulated {'slide' if spec else 'project'} and its truth to {directory}.")


def _slide_spec(settings: SimulateSettings) -> SlideSpec | None:
    if not (settings.condition or settings.blocks or settings.spots):
        return None
    if settings.assay:
        raise SpotwiseError("--assay writes a project, and the other options one slide; drop one")
    if settings.condition not in ALL_CONDITIONS:
        names = ", ".join(ALL_CONDITIONS)
        raise SpotwiseError(f"one slide needs --condition with one of: {names}")
    spec = ALL_CONDITIONS[settings.condition]
    if settings.blocks:
        rows, columns = counts(settings.blocks)
        spec = replace(spec, block_rows=rows, block_columns=columns)
    if settings.spots:
        rows, columns = counts(settings.spots)
        try:
            spec = replace(spec, rows=rows, columns=columns)
        except ValueError as error:
            raise SpotwiseError(f"--spots is too small for {settings.condition}: {error}") from None
    return spec


def _write_slide(spec: SlideSpec, seed: int, folder: Path) -> None:
    slide = simulate_slide(spec, seed)
    write_scan(slide.scan, folder / "scan.tif", simulated=True)
    write_gal(slide.layout, folder / "layout.gal")
    write_tsv(slide.truth, folder / "truth.tsv")


def _write_files(files: Files, folder: Path) -> None:
    for name, content in files.items():
        if isinstance(content, str):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(content, encoding="utf-8")
        else:
            write_tsv(content, folder / name)


def _write_project(seed: int, folder: Path) -> None:
    source = bundled(SAMPLE_DATA)
    for pattern in _NOT_SIMULATED:
        for path in source.glob(pattern):
            copy = folder / path.relative_to(source)
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(path, copy)
    experiment = simulate_experiment(read_table(source / "go" / "genes.tsv").frame, seed)
    sheet = experiment.samples.select(
        "slide", pl.format("scans/{}.tif", "slide").alias("file"), "cy3", "cy5"
    )
    for file, slide in zip(sheet["file"], experiment.slides, strict=True):
        write_scan(slide.scan, folder / file, simulated=True)
    write_gal(experiment.slides[0].layout, folder / "layout.gal")
    write_tsv(sheet, folder / "config" / "samples.tsv")
    write_tsv(experiment.genes, folder / "truth" / "genes.tsv")
    write_tsv(experiment.modules, folder / "truth" / "modules.tsv")
    write_tsv(experiment.expression, folder / "truth" / "expression.tsv")
