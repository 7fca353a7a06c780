"""What the report's rules run. Snakemake calls the methods."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from spotwise.workflow.checksums import file_checksum
from spotwise.workflow.flags import flags, setting_flags
from spotwise.workflow.plan import COMPARISON, EXPRESSION, PROCESSES, Plan, Wildcards
from spotwise.workflow.resources import input_mb

_RECORDS = "results/provenance/"


class Reporting:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    def scans(self, wildcards: Wildcards) -> tuple[Path, ...]:
        return () if wildcards.slide in self._plan.imported else self._plan.files(wildcards)

    def blocks(self, wildcards: Wildcards) -> list[str]:
        return [f"results/slides/{wildcards.slide}/blocks.tsv"] if self.scans(wildcards) else []

    def view_flags(self, wildcards: Wildcards) -> list[str]:
        if not self.scans(wildcards):
            return []
        return flags(blocks=self.blocks(wildcards), dyes=self._plan.scan_settings(wildcards).dyes)

    def report_flags(self, wildcards: Wildcards) -> list[str]:
        plan = self._plan
        contents = flags(
            samples=plan.config.samples if plan.slides else None,
            expression=EXPRESSION if plan.has_expression else None,
            groups=plan.project.groups,
            contrast=plan.contrasts,
            clusters=[name for name in plan.clusterings if name in plan.of_genes],
            sample_clusters=[name for name in plan.clusterings if name not in plan.of_genes],
            comparison=COMPARISON if plan.compares else None,
            enrichment=plan.enrichments,
            contrast_enrichment=plan.enriched_contrasts,
            processes=PROCESSES if plan.slims else None,
            section=list(plan.sections),
            corrections=plan.project.corrections_file if plan.slides else None,
            values=plan.values or None,
            note=plan.notes,
        )
        return contents + setting_flags(plan.config.report)

    def report_sources(self, wildcards: Wildcards) -> list[str]:
        """The page carries the sheet and the corrections, with notes that no other rule reads."""
        files = self._plan.config.samples, self._plan.project.corrections_file
        return [file_checksum(file) for file in files if self._plan.slides and file.exists()]

    def report_mb(self, wildcards: Wildcards, input: Any) -> float:
        """Slides and contrasts are taken one at a time, so it is the rest that fills memory."""
        return input_mb(wildcards, [*input.expression, *input.sections])

    def job_flags(self, wildcards: Wildcards, input: Iterable[str]) -> list[str]:
        """The jobs whose records are inputs, so none that an earlier config left behind."""
        records = dict.fromkeys(path for path in map(str, input) if path.startswith(_RECORDS))
        return flags(job=[path.removeprefix(_RECORDS).removesuffix(".json") for path in records])
