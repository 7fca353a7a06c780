"""What each rule runs for one project. Methods that take `wildcards` are called by Snakemake."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn, Protocol

from spotwise.errors import SpotwiseError
from spotwise.model import Slide
from spotwise.project.assays import assay_of
from spotwise.project.opening import Project, open_project
from spotwise.project.settings import SAMPLES, GoSettings, GoSource
from spotwise.settings.cluster import MIN_COLUMNS
from spotwise.settings.expression import BetweenSettings, NormalizeSettings
from spotwise.settings.image import GridSettings, ScanSettings
from spotwise.settings.ontology import AnnotationSettings
from spotwise.workflow.checksums import file_checksum
from spotwise.workflow.flags import flags, setting_flags
from spotwise.workflow.resources import decoded_mb

EXPRESSION = "results/expression.tsv"
VERDICTS = "results/slides.tsv"
COMPARISON = "results/comparison/comparison.tsv"
PROCESSES = "results/slim/profiles.tsv"

_MOST_SURVEYED = 6
"""Slides that a layout is inferred from, so that adding a later one reruns only itself."""

_NO_GO = "the config has no `go` section; add one such as `go: {organism: yeast}`"
_FROM_MATRIX = "the project does not start from a sample sheet"
_NO_MATRIX = "this assay makes no expression matrix"
_DEMO = f"These are the sample slides. To run your own, list them in {SAMPLES}."


class Wildcards(Protocol):
    slide: str
    clustering: str
    contrast: str


class Plan:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.config = project.config
        self.slides = list(project.slides)
        self.imported = list(project.imported)
        self.scanned = [name for name in self.slides if name not in project.imported]
        infers = not self.config.layout and not self.config.grid.spots
        self.surveyed = self.scanned[:_MOST_SURVEYED] if infers else []
        self.grid_layout = Path("results/layout.gal") if self.surveyed else self.config.layout
        self.excluded = list(project.excluded)
        assay = assay_of(self.config)
        self.has_expression = assay.expression or bool(self.config.matrix)
        self.merges = bool(self.slides) and assay.expression
        self.sections = {name: f"results/{name}" for name in self.config.sections}
        """The folders of the assay and of classification."""
        self.contrasts = list(project.contrasts) if assay.contrasts else []
        self._layout_checksum = [file_checksum(self.config.layout)] if self.config.layout else []
        self._too_few = _too_few_samples(project) if self.has_expression else _NO_MATRIX
        clusters = assay.clusters or "clusters" in self.config.model_fields_set
        self.clusterings = list(self.config.clusters) if clusters and not self._too_few else []
        """Those that `all` makes, as are `enrichments`."""
        kinds = {name: one.of for name, one in self.config.clusters.items()}
        self.of_genes = [name for name, kind in kinds.items() if kind == "genes"]
        self.enrichments = self.of_genes if self.config.go and self.clusterings else []
        go = self.config.go
        self.enriched_contrasts = self.contrasts if go else []
        self.fetched = _fetched(go.organism) if go and go.organism else {}
        self.slims = bool(
            go and go.processes and self.has_expression and (go.organism or go.ontology)
        )
        self.compared = [name for name in kinds if kinds[name] == next(iter(kinds.values()))]
        """The clusterings of genes, or of samples if the first is."""
        self.compares = bool(
            self.clusterings and (len(self.compared) > 1 or self.config.known_labels)
        )
        self.values = project.values if self.has_expression else ""
        self.notes = [note for note in (project.is_demo and _DEMO, self.config.note) if note]
        if assay.contrasts and project.untested:
            self.notes.append(f"Differential expression was skipped: {project.untested}.")
        if clusters and self._too_few:
            stages = "Clustering was" if self.contrasts else "Clustering and GO enrichment were"
            self.notes.append(f"{stages} skipped: {self._too_few}.")
        if not go and (self.contrasts or (self.clusterings and self.of_genes)):
            self.notes.append(f"GO enrichment was skipped: {_NO_GO}.")

    def needs_slides(self, wildcards: Wildcards) -> list[Path]:
        """Like each `needs_`, an input that names no file and stops a target that cannot apply."""
        if not self.slides:
            _stop(f"this target works on slides, and {_FROM_MATRIX}.")
        return []

    def needs_scans(self, wildcards: Wildcards) -> list[Path]:
        if not self.scanned:
            why = f"{self.config.samples} lists only spot tables" if self.slides else _FROM_MATRIX
            _stop(f"this target works on scans, and {why}.")
        return []

    def needs_contrasts(self, wildcards: Wildcards) -> list[Path]:
        if not assay_of(self.config).contrasts:
            _stop(f"`assay: {self.config.assay}` has no test for differential expression.")
        if self.project.untested:
            _stop(f"cannot test for differential expression: {self.project.untested}.")
        return []

    def needs_gene_lists(self, wildcards: Wildcards) -> list[Path]:
        self._go()
        if not self.enrichments and not self.contrasts:
            why = self._too_few or "every clustering is of samples"
            _stop(f"cannot test for GO terms: no contrast, and no cluster of genes ({why}).")
        return []

    def scans(self, wildcards: Wildcards) -> tuple[Path, ...]:
        if wildcards.slide in self.imported:
            _stop(f"slide `{wildcards.slide}` is a spot table, and has no scan to work on.")
        return self.files(wildcards)

    def files(self, wildcards: Wildcards) -> tuple[Path, ...]:
        return self._slide(wildcards).files

    def slide_mb(self, wildcards: Wildcards, input: object = None) -> float:
        """Known before any job runs, as the jobs of a group must be."""
        return decoded_mb(self.files(wildcards), scans=wildcards.slide not in self.imported)

    def layout(self, wildcards: Wildcards) -> list[Path]:
        return [self.config.layout] if self.config.layout else []

    def surveyed_scans(self, wildcards: Wildcards) -> list[Path]:
        return [file for name in self.surveyed for file in self.project.slides[name].files]

    def survey_mb(self, wildcards: Wildcards, input: object = None) -> float:
        """Slides are surveyed one at a time."""
        return max(decoded_mb(self.project.slides[n].files, scans=True) for n in self.surveyed)

    def layout_sources(self, wildcards: Wildcards) -> list[str]:
        return list(map(file_checksum, self.surveyed_scans(wildcards)))

    def scan_sources(self, wildcards: Wildcards) -> list[str]:
        return list(map(file_checksum, self.files(wildcards)))

    def grid_sources(self, wildcards: Wildcards) -> list[str]:
        """The scans in order, which Snakemake does not track, the layout, and the slide's own
        corrections: with their file as an input, any edit would redo every slide."""
        slide = self._slide(wildcards)
        corrections = self.project.corrections.get(slide.name, ())
        return [*self.scan_sources(wildcards), *self._layout_checksum, *map(repr, corrections)]

    def import_sources(self, wildcards: Wildcards) -> list[str]:
        return [*map(file_checksum, self.files(wildcards)), *self._layout_checksum]

    def matrix_sources(self, wildcards: Wildcards) -> list[str]:
        return [file_checksum(self.config.matrix.file)] if self.config.matrix else []

    def enrich_sources(self, wildcards: Wildcards) -> list[str]:
        return [file_checksum(path) for key, path in self._go().files.items() if key != "slim"]

    def slim_sources(self, wildcards: Wildcards) -> list[str]:
        return list(map(file_checksum, self._go().files.values()))

    def go_files(self, wildcards: Wildcards) -> dict[str, Path]:
        """By the name of their flag."""
        return self.fetched | {key: path for key, path in self._go().files.items() if key != "slim"}

    def slim_files(self, wildcards: Wildcards) -> dict[str, Path]:
        files = self.fetched | self._go().files
        if "ontology" not in files:
            _stop("cannot group genes by process: `go` names no `ontology`.")
        return files

    def scan_settings(self, wildcards: Wildcards) -> ScanSettings:
        """The sheet's `file_red` and `file_green` come before the config's `dyes`."""
        scan, dyes = self.config.scan, self._slide(wildcards).dyes
        return scan.model_copy(update={"dyes": ",".join(dyes)}) if dyes else scan

    def grid_settings(self, name: str) -> GridSettings:
        """The sheet's `turn` and `mirror` come before the config's."""
        slide = self.project.slides[name]
        own = {"turn": slide.turn, "mirror": slide.mirror}
        return self.config.grid.model_copy(update={k: v for k, v in own.items() if v is not None})

    def scan_flags(self, wildcards: Wildcards) -> list[str]:
        return setting_flags(self.scan_settings(wildcards))

    def layout_flags(self, wildcards: Wildcards) -> list[str]:
        slides = [self.project.slides[name] for name in self.surveyed]
        each = [(slide, self.grid_settings(slide.name)) for slide in slides for _ in slide.files]
        own = flags(
            slides=[slide.name for slide, _ in each],
            slide_dyes=[",".join(slide.dyes or ()) for slide, _ in each],
            slide_turn=[grid.turn for _, grid in each],
            slide_mirror=[grid.mirror for _, grid in each],
            slide_array=[slide.array or "" for slide, _ in each],
        )
        return own + setting_flags(self.config.scan) + setting_flags(self.config.grid)

    def grid_flags(self, wildcards: Wildcards) -> list[str]:
        slide = self._slide(wildcards)
        words = flags(layout=self.grid_layout, array=slide.array, slide=slide.name)
        if slide.name in self.project.corrections:
            words += flags(corrections=self.project.corrections_file)
        return words + self.scan_flags(wildcards) + setting_flags(self.grid_settings(slide.name))

    def segment_flags(self, wildcards: Wildcards) -> list[str]:
        return self.scan_flags(wildcards) + setting_flags(self.config.segment)

    def import_flags(self, wildcards: Wildcards) -> list[str]:
        slide, tables = self._slide(wildcards), self.config.tables
        if slide.dyes:
            tables = tables.model_copy(update={"dyes": slide.dyes})
        return flags(layout=self.config.layout, slide=slide.name) + setting_flags(tables)

    def matrix_flags(self, wildcards: Wildcards) -> list[str]:
        matrix = self.config.matrix
        between = setting_flags(self.config.normalize, without=NormalizeSettings.model_fields)
        return setting_flags(matrix, without=("file", "groups")) + between if matrix else []

    def normalize_flags(self, wildcards: Wildcards) -> list[str]:
        return setting_flags(self.config.normalize, without=BetweenSettings.model_fields)

    def check_flags(self, wildcards: Wildcards) -> list[str]:
        grids = [
            f"results/slides/{name}/blocks.tsv" * (name in self.scanned) for name in self.slides
        ]
        words = flags(samples=self.config.samples, grids=grids, assay=self.config.assay)
        words += flags(turn=self.config.grid.turn, mirror=self.config.grid.mirror)
        if not (self.merges or self.config.assay == "splicing"):
            return words
        normalized = [f"results/slides/{name}/normalized.tsv" for name in self.slides]
        return words + flags(normalized=normalized) + self._merge_flags()

    def check_sources(self, wildcards: Wildcards) -> list[str]:
        """With the sheet as an input, editing a comment in it would redo every merge."""
        return [repr(replace(slide, files=())) for slide in self.project.slides.values()]

    def combine_flags(self, wildcards: Wildcards) -> list[str]:
        slides = self.project.slides.values()
        design = flags(
            slides=self.slides,
            cy3=[slide.cy3 or "" for slide in slides],
            cy5=[slide.cy5 or "" for slide in slides],
            verdicts=VERDICTS,
        )
        return design + self._merge_flags()

    def _merge_flags(self) -> list[str]:
        between = setting_flags(self.config.normalize, without=NormalizeSettings.model_fields)
        return flags(reference=self.config.reference) + between + setting_flags(self.config.combine)

    def model_flags(self, wildcards: Wildcards) -> list[str]:
        return self.combine_flags(wildcards) + setting_flags(self.config.differential)

    def contrast_flags(self, wildcards: Wildcards) -> list[str]:
        self.needs_contrasts(wildcards)
        if wildcards.contrast not in self.project.contrasts:
            names = ", ".join(self.contrasts)
            _stop(f"the project has no contrast `{wildcards.contrast}`, only {names}.")
        words = flags(contrast=self.project.contrasts[wildcards.contrast])
        if self.config.matrix:
            words += [
                "--exact",
                *flags(groups=self.project.groups, reference=self.config.reference),
            ]
        return words

    def cluster_flags(self, wildcards: Wildcards) -> list[str]:
        if self._too_few:
            _stop(f"cannot cluster: {self._too_few}.")
        if wildcards.clustering not in self.config.clusters:
            names = ", ".join(self.config.clusters)
            _stop(f"the config has no clustering `{wildcards.clustering}`, only {names}.")
        return setting_flags(self.config.clusters[wildcards.clustering])

    def known_labels(self, wildcards: Wildcards) -> list[Path]:
        return [self.config.known_labels] if self.config.known_labels else []

    def compare_sources(self, wildcards: Wildcards) -> list[str]:
        return list(map(file_checksum, self.known_labels(wildcards)))

    def compare_flags(self, wildcards: Wildcards) -> list[str]:
        return flags(known=self.config.known_labels)

    def enrich_flags(self, wildcards: Wildcards) -> list[str]:
        settings = self.config.clusters.get(wildcards.clustering)
        if settings and settings.of == "samples":
            _stop(f"clustering `{wildcards.clustering}` is of samples, which have no GO terms.")
        return self.go_flags(wildcards)

    def go_flags(self, wildcards: Wildcards) -> list[str]:
        """Unless set apart, what counts as significant is what the report shows."""
        go = self._go()
        if "significance" not in go.model_fields_set:
            go = go.model_copy(update={"significance": self.config.report.fdr})
        return flags(**self.go_files(wildcards)) + setting_flags(go, without=GoSource.model_fields)

    def slim_flags(self, wildcards: Wildcards) -> list[str]:
        others = GoSettings.model_fields.keys() - AnnotationSettings.model_fields.keys()
        files = flags(**self.slim_files(wildcards))
        return files + setting_flags(self._go(), without=others)

    def section_files(self, name: str) -> dict[str, Path]:
        """The files that a section of the config names, by key."""
        return self.config.sections[name].files

    def section_flags(self, name: str) -> list[str]:
        return setting_flags(self.config.sections[name])

    def section_sources(self, name: str) -> list[str]:
        return list(map(file_checksum, self.section_files(name).values()))

    def _go(self) -> GoSettings:
        if not self.config.go:
            _stop(f"cannot test for GO terms: {_NO_GO}.")
        return self.config.go

    def _slide(self, wildcards: Wildcards) -> Slide:
        self.needs_slides(wildcards)
        if wildcards.slide not in self.project.slides:
            _stop(f"{self.config.samples} has no slide `{wildcards.slide}`.")
        return self.project.slides[wildcards.slide]


def make_plan(
    config_files: Sequence[Path], overrides: Mapping[str, Any], *, own_config: bool = True
) -> Plan:
    """Plan the project in the working directory, or exit with what is wrong with it."""
    try:
        return Plan(open_project(config_files, overrides, own_config=own_config))
    except SpotwiseError as error:
        _stop(str(error))
    except OSError as error:
        _stop(f"{error.filename}: {error.strerror}")


def _fetched(organism: str) -> dict[str, Path]:
    folder = Path("results/go")
    return {"ontology": folder / "go-basic.obo", "annotations": folder / f"{organism}.gaf.gz"}


def _too_few_samples(project: Project) -> str | None:
    count = len(project.samples)
    if count >= MIN_COLUMNS:
        return None
    if matrix := project.config.matrix:
        return f"it takes at least {MIN_COLUMNS} columns, and {matrix.file} has {count}"
    has = f"the project has {count} sample{'s' * (count != 1)}"
    return f"it takes at least {MIN_COLUMNS} samples besides the reference, and {has}"


def _stop(problem: str) -> NoReturn:
    """Snakemake would wrap any other exception in a traceback."""
    sys.exit(f"error: {problem}")
