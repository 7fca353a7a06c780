"""Errors that a user can act on. The command line prints them without a traceback."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spotwise.model import Grid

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

    def __init__(self, problem: str, attempt: "Grid | None" = None) -> None:
        super().__init__(problem)
        self.attempt = attempt
        """The grid that fitted best, with every block `uncertain`; None if nothing fitted."""
