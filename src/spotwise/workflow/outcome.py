"""The last lines of a run, which say how it went."""

import logging
import sys
from pathlib import Path
from typing import Any

from spotwise.errors import WARNING
from spotwise.formats.results.provenance import read_record
from spotwise.workflow.last_complete import LAST_COMPLETE
from spotwise.workflow.logs import at_fault, failure_lines, log_lines, warning_lines
from spotwise.workflow.plan import EXPRESSION, Plan

log = logging.getLogger(__name__)

REPORT = "results/report.html"
_IMPORT_RECORD = Path("results/provenance/import.json")
_REPORT_LOG = Path("logs/report.log")


class Outcome(logging.Handler):
    """Listens to Snakemake's logger, since its hooks are not told which jobs failed."""

    def __init__(self, workflow: Any, plan: Plan) -> None:
        super().__init__()
        self.workflow = workflow
        self.plan = plan
        self.failed: dict[frozenset[int], list[Path]] = {}
        """The logs of each job or group of jobs, by their ids."""

    def emit(self, record: logging.LogRecord) -> None:
        fields = vars(record)
        if fields.get("event") in ("group_error", "job_error"):
            jobs = fields.get("job_error_info", [fields])
            if not any(jobs[0]["jobid"] in ids for ids in self.failed):
                logs = [Path(path) for job in jobs for path in job["log"]]
                self.failed[frozenset(job["jobid"] for job in jobs)] = logs
        elif fields.get("event") == "job_finished":  # It may have passed on a retry.
            self.failed = {ids: v for ids, v in self.failed.items() if fields["job_id"] not in ids}
        elif str(record.msg).startswith("Nothing to be done") and not self.workflow.remote_exec:
            self.succeeded()  # No hook runs in this case.

    def started(self) -> None:
        if self.workflow.non_local_exec and set(sys.executable) & set(" '\"$&;()"):
            sys.exit(
                f"error: Snakemake cannot submit jobs with {sys.executable}, since it does not "
                "quote the path. Install spotwise in a folder with a plain name."
            )

    def succeeded(self) -> None:
        jobs = list(self.workflow.dag.jobs)
        lines = warning_lines(Path(path) for job in jobs for path in job.log)
        if self.plan.values and any(EXPRESSION in job.output for job in jobs):
            lines.append(self.plan.values)
            if self.plan.config.matrix and _IMPORT_RECORD.is_file():
                lines += read_record(_IMPORT_RECORD).decisions
        if self.plan.excluded:
            lines.append(f"note: The sample sheet excludes {', '.join(self.plan.excluded)}.")
        if any(REPORT in job.output for job in jobs):
            lines += [f"note: {note}" for note in self.plan.notes]
            lines += [line for line in log_lines(_REPORT_LOG) if not line.startswith(WARNING)]
            lines.append(f"The report is {Path(REPORT).absolute()}")
        else:
            lines.append(f"The results are in {Path(REPORT).parent.absolute()}")
        log.warning("\n%s", "\n".join(lines + _kept_lines()))

    def stopped(self) -> None:
        logs = [at_fault(logs) for logs in self.failed.values() if logs]
        lines = failure_lines(logs)
        if self.workflow.non_local_exec:
            lines.append(f"The scheduler's own logs are under {Path('.snakemake').absolute()}")
        lines.append("Finished work is kept, and the next run goes on from it.")
        if any(path.parts[1] in ("grid", "import") for path in logs):
            lines.append("To go on without a slide, put `yes` in an `exclude` column of its sheet.")
        log.error("\n%s", "\n".join(lines + _kept_lines()))


def _kept_lines() -> list[str]:
    if not LAST_COMPLETE.exists() or Path(REPORT).exists():
        return []
    return [f"The last complete results, which are not current, are in {LAST_COMPLETE.absolute()}"]
