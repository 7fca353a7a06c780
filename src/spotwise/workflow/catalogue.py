"""The files that each job of a project reads and writes, as the rules declare them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from spotwise.workflow.written import PROVENANCE, job_of

_WILDCARD = re.compile(r"\{(\w+)(?:,[^{}]*)?\}")


@dataclass(frozen=True)
class Job:
    rule: Any
    wildcards: Mapping[str, str]

    @cached_property
    def inputs(self) -> list[str]:
        """Only for a job of `all`: another's input functions may exit with why it cannot run."""
        return _paths(self.rule.input, self.wildcards)

    @cached_property
    def outputs(self) -> list[str]:
        return _paths(self.rule.output, self.wildcards)

    @cached_property
    def logs(self) -> list[str]:
        return _paths(self.rule.log, self.wildcards)


class Catalogue:
    """Jobs by name, for every rule that has a `record` under results/provenance/.

    Parameters
    ----------
    rules
        Each has an `input`, an `output` and a `log`.
    everything
        The inputs of the target `all`.
    values
        The values that the project gives each wildcard.
    """

    def __init__(
        self, rules: Iterable[Any], everything: Iterable[Any], values: Mapping[str, Iterable[str]]
    ) -> None:
        self._rules = {
            record: rule
            for rule in rules
            if Path(record := str(rule.output.get("record"))).is_relative_to(PROVENANCE)
        }
        self._everything = everything
        self._values = values

    @cached_property
    def jobs(self) -> dict[str, Job]:
        """Every job that some target could ask for."""
        jobs = {}
        for record, rule in self._rules.items():
            names = _WILDCARD.findall(record)
            for values in product(*(self._values[name] for name in names)):
                wildcards = dict(zip(names, values, strict=True))
                jobs[job_of(Path(_fill(record, wildcards)))] = Job(rule, wildcards)
        return jobs

    @cached_property
    def wanted(self) -> set[str]:
        """The jobs of `all`. A file that either of two rules can make speaks for neither."""
        makers = Counter(path for job in self.jobs.values() for path in job.outputs)
        asked = {path for path in _paths(self._everything, {}) if makers[path] == 1}
        return {name for name, job in self.jobs.items() if asked.intersection(job.outputs)}

    @property
    def stages(self) -> dict[str, str]:
        """Each rule's stage, which is named like its records: `grid` for grid/SLIDE.json."""
        return {rule.name: job_of(Path(at)).partition("/")[0] for at, rule in self._rules.items()}

    def job_with(self, record: Path) -> Job | None:
        """The job that wrote a record, even for a slide or the like that the project has lost."""
        for pattern, rule in self._rules.items():
            if found := re.fullmatch(_WILDCARD.sub(r"(?P<\1>[^/]+)", pattern), record.as_posix()):
                return Job(rule, found.groupdict())
        return None


def _fill(pattern: str, wildcards: Mapping[str, str]) -> str:
    return _WILDCARD.sub(lambda found: wildcards.get(found[1], found[0]), pattern)


def _paths(items: Iterable[Any], wildcards: Mapping[str, str]) -> list[str]:
    paths: list[str] = []
    for item in items:
        if callable(item):
            named = item(SimpleNamespace(**wildcards))
            paths += map(str, [named] if isinstance(named, str | Path) else named)
        else:
            paths.append(_fill(str(item), wildcards))
    return paths
