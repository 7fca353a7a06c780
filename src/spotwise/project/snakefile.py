"""What plain `snakemake` needs in a project's folder."""

import os
from pathlib import Path

from spotwise.formats.text.output import atomic
from spotwise.shipped import bundled

_PROFILE = Path("profiles/default/config.yaml")
_SNAKEFILE = """\
# With this file, plain `snakemake` in this folder runs the workflow of the installed spotwise.
import spotwise


include: spotwise.snakefile()


rule default:
    default_target: True
    input:
        *rules.all.input,
"""


def add_snakefile(directory: Path) -> list[Path]:
    """Write a Snakefile and its default options, unless the folder has a workflow of its own.

    Returns the paths that were written, within the folder.
    """
    theirs = ("Snakefile", "snakefile", "workflow/Snakefile", "workflow/snakefile")
    if any(os.path.lexists(directory / name) for name in theirs):
        return []
    texts = {Path("Snakefile"): _SNAKEFILE}
    if not os.path.lexists(directory / _PROFILE.parent):
        texts[_PROFILE] = bundled(str(_PROFILE)).read_text("utf-8")
    for name, text in texts.items():
        with atomic(directory / name) as scratch:
            scratch.write_text(text, "utf-8")
    return list(texts)
