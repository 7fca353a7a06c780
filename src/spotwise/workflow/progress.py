"""Follows a run by the events that Snakemake sends to the logger plugin `spotwise`."""

import errno
import logging
import os
import shlex
import sys
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn
from snakemake_interface_logger_plugins.common import LogEvent

from spotwise.workflow.outcome import Outcome

_LOCKED = (
    "error: another run is using this folder, or one was killed. If none is running, clear the "
    "lock and run again:\n  spotwise run {folder} -- --unlock"
)
_QUIET_SECONDS = 30


class Bars:
    """A bar for each stage or, away from a terminal, a line now and then."""

    def __init__(self, console: Console) -> None:
        columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn()
        self._progress = Progress(*columns, console=console, disable=not console.is_terminal)
        self._tasks: dict[str, TaskID] = {}
        self._last_line = time.monotonic()

    def start(self, jobs: Mapping[str, int], stages: Mapping[str, str]) -> None:
        """`jobs` counts each rule's jobs, and `stages` names each rule's stage."""
        totals = Counter[str]()
        for rule, stage in stages.items():
            totals[stage] += jobs.get(rule, 0)
        tasks = {name: self._progress.add_task(name, total=n) for name, n in (+totals).items()}
        self._tasks = {rule: tasks[stage] for rule, stage in stages.items() if stage in tasks}
        self._progress.start()

    def advance(self, rule: str) -> None:
        if rule not in self._tasks:
            return
        self._progress.advance(self._tasks[rule])
        task, now = self._progress.tasks[self._tasks[rule]], time.monotonic()
        if self._progress.disable and (task.finished or now > self._last_line + _QUIET_SECONDS):
            line = f"{task.description}: {task.completed:.0f} of {task.total:.0f} done"
            self._progress.console.print(line)
            self._last_line = now

    def stop(self) -> None:
        if self._progress.live.is_started:
            self._progress.stop()


class Watcher:
    """Ends a run with its warnings or failures.

    Parameters
    ----------
    brief
        Also show progress and errors, in place of Snakemake's own output.
    dry_run
        Whether no job will run.
    """

    def __init__(self, *, brief: bool, dry_run: bool) -> None:
        self._brief, self._dry_run = brief, dry_run
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._bars = Bars(self._console)
        self._outcome: Outcome | None = None
        self._seen = set[object]()
        """The kinds of event so far."""
        self._rules: dict[int, str] = {}
        self._failed: dict[frozenset[int], list[Path]] = {}
        """The logs of each job or group of jobs, by their ids."""
        self._remarks: list[str] = []
        """Shown only if Snakemake was asked for something other than a run, such as `--unlock`."""

    def note(self, record: logging.LogRecord) -> None:
        fields = vars(record)
        event = fields.get("event")
        self._seen.add(event)
        if "outcome" in fields:
            self._outcome = fields["outcome"]
            fields["outcome"].watched = True
        elif event == LogEvent.RUN_INFO:
            if self._brief and self._outcome:
                self._bars.start(fields["stats"], self._outcome.catalogue.stages)
        elif event == LogEvent.JOB_INFO:
            self._rules[fields["jobid"]] = fields["rule_name"]
        elif event == LogEvent.JOB_FINISHED:
            job = fields["job_id"]
            self._bars.advance(self._rules.get(job, ""))
            # It may have passed on a retry.
            self._failed = {ids: logs for ids, logs in self._failed.items() if job not in ids}
        elif event in (LogEvent.JOB_ERROR, LogEvent.GROUP_ERROR):
            jobs = fields.get("job_error_info", [fields])
            if not any(jobs[0]["jobid"] in ids for ids in self._failed):
                logs = [Path(path) for job in jobs for path in job["log"]]
                self._failed[frozenset(job["jobid"] for job in jobs)] = logs
        elif self._brief:
            self._show(record, fields.get("exception"))

    def _show(self, record: logging.LogRecord, exception: object) -> None:
        message = record.getMessage()
        if os.strerror(errno.ENOSPC) in message and exception != "RuleException":
            self._console.print("error: the disk is full. Make room and run again.")
        elif exception == "LockException":
            self._console.print(_LOCKED.format(folder=shlex.quote(str(Path.cwd()))))
        elif exception == "MissingRuleException" and self._outcome:
            self._console.print(self._outcome.unknown_target())
        elif self._failed or (exception == "RuleException" and LogEvent.RUN_INFO in self._seen):
            pass  # The run ends with each failed job's own cause.
        elif record.levelno >= logging.WARNING:
            self._console.print(message)
        elif LogEvent.WORKFLOW_STARTED not in self._seen:
            self._remarks.append(message)

    def close(self) -> None:
        """Snakemake closes its loggers last, even when it exits or is interrupted."""
        self._bars.stop()
        outcome, lines = self._outcome, []
        unbroken = sys.exception() is None and LogEvent.ERROR not in self._seen
        if not outcome or self._dry_run:
            return
        if LogEvent.WORKFLOW_STARTED not in self._seen:
            lines = self._remarks[-1:] if unbroken else []
        elif outcome.succeeded:
            lines = ["", *outcome.success_lines()]
        elif outcome.succeeded is False:
            lines = ["", *outcome.failure_lines(self._failed.values())]
        elif unbroken and LogEvent.RUN_INFO not in self._seen:
            if outcome.keeper:
                outcome.keeper.withdraw_removed()
            lines = ["Nothing to be done: the results are up to date."] * self._brief
            lines += ["", *outcome.success_lines()]
        for line in lines:
            self._console.print(line)
