"""Errors that a user can act on. The command line prints them without a traceback."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

WARNING = "warning: "
"""Starts a warning in a log."""
DOUBT = "The grid is in doubt. "
"""Starts a warning that the check stage settles. Where that has run, its verdict stands alone."""


class SpotwiseError(Exception):
    """A problem with the user's data or settings. The message says what to do about it."""


class InputError(SpotwiseError):
    """A file that cannot be used as it is."""

    def __init__(self, path: Path, problem: str, *, line: int | None = None) -> None:
        place = f"{path}, line {line}" if line else str(path)
        super().__init__(f"{place}: {problem}")


class GridError(SpotwiseError):
    """A scan on which no grid is credible."""


class UnusedSettingError(SpotwiseError, ValueError):
    """A setting that would have no effect. Pydantic reports a ValueError with its place."""


_report_unused: ContextVar[Callable[[str], None] | None] = ContextVar("unused", default=None)


def unused_setting(message: str, path: Path | None = None) -> None:
    """Refuse a setting that has no effect, or only report it within `reporting_unused`.

    The caller must be able to go on as if the setting had not been given.

    Parameters
    ----------
    message
        Names the setting, and says why it has no effect and what to do.
    path
        The file on which it has none. A report leaves it out, so that it is the same for all
        slides and is shown once.
    """
    report = _report_unused.get()
    if report is None:
        raise UnusedSettingError(f"{path}: {message}" if path else message)
    report(f"A setting had no effect: {message}.")


@contextmanager
def reporting_unused(report: Callable[[str], None]) -> Iterator[None]:
    """Go on past settings that have no effect, in this thread, so that stored configs still run.

    Parameters
    ----------
    report
        Is called with a sentence on each such setting.
    """
    token = _report_unused.set(report)
    try:
        yield
    finally:
        _report_unused.reset(token)
