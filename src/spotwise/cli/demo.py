"""`spotwise demo`."""

from pathlib import Path

from spotwise.cli.run import run
from spotwise.project.demo import copy_sample_project


def demo(directory: Path, /, *targets: str, profile: str | None = None) -> None:
    """Copy the simulated sample project to a folder and run it.

    Example: `spotwise demo demo`, then open demo/results/report.html

    Parameters
    ----------
    directory
        Where to put the project. No file that is already there is overwritten.
    targets
        As for `spotwise run`.
    profile
        As for `spotwise run`.
    """
    copy_sample_project(directory)
    run(directory, *targets, profile=profile)
