"""`snakemake --logger spotwise`: a run of spotwise ends with its warnings or its failures."""

import logging
from dataclasses import dataclass, field

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.settings import LogHandlerSettingsBase


@dataclass
class LogHandlerSettings(LogHandlerSettingsBase):  # type: ignore[misc]
    brief: bool = field(
        default=False,
        metadata={"help": "Show spotwise's progress by stage in place of Snakemake's output."},
    )


class LogHandler(LogHandlerBase):  # type: ignore[misc]
    writes_to_file = needs_rulegraph = False
    # It takes every record, unformatted.
    has_filter = has_formatter = True

    def __post_init__(self) -> None:
        # Not at the top: Snakemake imports every installed plugin, for any workflow.
        from spotwise.workflow.progress import Watcher

        self._watcher: Watcher | None = Watcher(
            brief=self.writes_to_stream, dry_run=self.common_settings.dryrun
        )
        if self.writes_to_stream:
            logging.raiseExceptions = False  # On a full disk, a traceback for each line of a log.

    @property
    def writes_to_stream(self) -> bool:
        """Dry runs, and runs that ask for detail, keep Snakemake's output."""
        asked = self.common_settings
        return self.settings.brief and not (asked.dryrun or asked.verbose or asked.printshellcmds)

    def emit(self, record: logging.LogRecord) -> None:
        if self._watcher:
            self._watcher.note(record)

    def close(self) -> None:
        watcher, self._watcher = self._watcher, None
        super().close()
        if watcher:
            watcher.close()
