"""Copy the sample project that ships with the code."""

import filecmp
import os
import shutil
from pathlib import Path

from spotwise.errors import InputError
from spotwise.formats.text.output import atomic
from spotwise.project.snakefile import add_snakefile
from spotwise.shipped import bundled

SAMPLE_DATA = "sample_data"
_MADE_BY_A_RUN = ("results", "logs", ".snakemake")


def copy_sample_project(directory: Path) -> None:
    """Add the sample project's missing files, unless it or its run would replace anything."""
    source = bundled(SAMPLE_DATA)
    names = [path.relative_to(source) for path in sorted(source.rglob("*")) if path.is_file()]
    names = [name for name in names if name.parts[0] not in _MADE_BY_A_RUN]
    missing = [name for name in names if not os.path.lexists(directory / name)]
    in_the_way = [
        directory / name
        for name in names
        if name not in missing and not filecmp.cmp(source / name, directory / name, shallow=False)
    ]
    if missing == names:
        in_the_way = [directory / name for name in _MADE_BY_A_RUN if (directory / name).exists()]
    if in_the_way:
        raise InputError(
            in_the_way[0],
            "is not the demo's own, so nothing was copied. Choose a new folder, or run a project "
            "that you have edited with `spotwise run`.",
        )
    for name in missing:
        with atomic(directory / name) as scratch:
            shutil.copyfile(source / name, scratch)
    add_snakefile(directory)
