"""`spotwise run`."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

import yaml

from spotwise.errors import InputError, SpotwiseError
from spotwise.shipped import bundled

_PROFILES = "config/profiles"


def run(directory: Path, /, *targets: str, profile: str | None = None) -> None:
    """Run the workflow on a project folder, on all cores. Only what is out of date is made.

    Example: `spotwise run my-project normalize -- --cores 4`

    Parameters
    ----------
    directory
        The folder that holds config/config.yaml. Results go to its results/ folder.
    targets
        all (the default), grid, segment, quantify, check, normalize, differential, cluster,
        compare, enrich, report, the assay's name, or files under results/. Whatever follows `--`
        is passed to Snakemake.
    profile
        `slurm` submits the jobs to Slurm. Or any other Snakemake profile, by name or folder.
    """
    if not directory.is_dir():
        raise InputError(
            directory, "is not a folder. Name the project's folder, which holds config/config.yaml."
        )
    # Named as a profile, these would be announced on every run.
    defaults = yaml.safe_load(bundled("profiles/default/config.yaml").read_bytes())
    command = [
        *(sys.executable, "-P", "-m", "spotwise.workflow.launch"),
        *(f"--{key}" if value is True else f"--{key}={value}" for key, value in defaults.items()),
        *("--quiet", "host", "--workflow-profile=none", "--logger-spotwise-brief"),
        *([f"--profile={_find_profile(profile, directory)}"] if profile else []),
        f"--snakefile={bundled('Snakefile')}",
        f"--directory={directory.resolve()}",
        *targets,
    ]
    # Becoming Snakemake leaves signals and the exit status to it.
    os.execv(sys.executable, command)


def _find_profile(name: str, directory: Path) -> str:
    """The project's own comes before the one that ships. Snakemake looks for any other."""
    if name == "slurm" and not find_spec("snakemake_executor_plugin_slurm"):
        raise SpotwiseError(
            "Slurm needs Snakemake's plugin: pip install snakemake-executor-plugin-slurm"
        )
    folders = (directory.resolve() / _PROFILES / name, bundled(_PROFILES) / name)
    return str(next(filter(Path.is_dir, folders), name))
