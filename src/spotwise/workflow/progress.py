"""What `spotwise run` shows in place of Snakemake's own output, which goes to its log as ever."""

import logging
import os
import shlex
import time
from collections import Counter
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from spotwise.workflow import BRIEF

_LOCKED = (
    "error: another run is using this folder, or one was killed. If none is running, clear the "
    "lock and run again:\n  spotwise run {folder} -- --unlock"
)
_QUIET_SECONDS = 30
_NOISE = (
    "At least one job did not complete successfully",
    "Exiting because a job execution failed",
    "Job failed, going on with independent jobs",
    "Assuming unrestricted shared filesystem usage",
    "Removing output files of failed job",
    # An account that the Slurm plugin does guess is still shown.
    "No SLURM account given",
    "not able to get a SLURM account",
    "Unable to guess SLURM account",
)


class Screen:
    def __init__(self, workflow: Any) -> None:
        self.workflow = workflow
        self.console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn()
        self.bars = Progress(*columns, console=self.console, disable=not self.console.is_terminal)
        self.running = False
        self.stages: dict[int, str] = {}
        """Of each job that has to run, by its id."""
        self.last_line = time.monotonic()

    def attach(self, logger: logging.Logger) -> None:
        """Plain `snakemake`, dry runs and runs that ask for detail keep Snakemake's output."""
        asked = self.workflow.output_settings
        if os.environ.pop(BRIEF, "") and not (
            asked.dryrun or asked.verbose or asked.printshellcmds
        ):
            logging.raiseExceptions = False  # On a full disk, a traceback for each line of its log.
            for handler in logger.handlers:
                if handler.name == "DefaultStreamHandler":
                    handler.filters.insert(0, self.filter)

    def filter(self, record: logging.LogRecord) -> bool:
        """Whether Snakemake should print this itself."""
        fields, message = vars(record), record.getMessage()
        if "[Errno 28]" in message:
            self.close()
            self.console.print("error: the disk is full. Make room and run again.")
            return False
        match fields.get("event"), fields.get("exception"):
            case "workflow_started", _:
                self.running = True
            case "run_info", _:
                self._begin()
            case "job_finished", _:
                self._advance(fields["job_id"])
            case "error", "LockException":
                self.console.print(_LOCKED.format(folder=shlex.quote(str(Path.cwd()))))
            case "error", "MissingRuleException":
                self.console.print(f"error: {self._unknown_target()}")
            case ("job_error" | "group_error", _) | (_, "RuleException" | "CalledProcessError"):
                pass  # The run ends with each failed job's own cause.
            case _ if message.startswith("Nothing to be done"):
                self.console.print("Nothing to be done: the results are up to date.")
            case _ if not any(map(message.__contains__, _NOISE)):
                return record.levelno >= logging.WARNING or not self.running
        return False

    def _unknown_target(self) -> str:
        names = [rule.name for rule in self.workflow.rules if not rule.has_wildcards()]
        asked = " or ".join(f"`{name}`" for name in self.workflow.dag_settings.targets - set(names))
        return (
            f"this project has no target {asked}. Name a file under results/, or one of: "
            f"{', '.join(name for name in names if name != 'default')}."
        )

    def _begin(self) -> None:
        dag, rules = self.workflow.dag, list(self.workflow.rules)
        jobs = sorted(
            (job for job in dag.needrun_jobs() if job.log), key=lambda job: rules.index(job.rule)
        )
        # A stage is named after its logs: `grid` for logs/grid/a.log.
        self.stages = {dag.jobid(job): Path(job.log[0]).with_suffix("").parts[1] for job in jobs}
        totals = Counter(self.stages.values())
        self.tasks = {name: self.bars.add_task(name, total=total) for name, total in totals.items()}
        self.bars.start()

    def _advance(self, job: int) -> None:
        if job not in self.stages:
            return
        number = self.tasks[self.stages.pop(job)]
        self.bars.advance(number)
        task, now = self.bars.tasks[number], time.monotonic()
        if self.bars.disable and (task.finished or now > self.last_line + _QUIET_SECONDS):
            self.console.print(f"{task.description}: {task.completed:.0f} of {task.total:.0f} done")
            self.last_line = now

    def close(self) -> None:
        if self.bars.live.is_started:
            self.bars.stop()
