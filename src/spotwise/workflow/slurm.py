"""How the Slurm profile learns that a job has ended."""

import re
import shutil
import subprocess
import sys

_LONGEST_WAIT = 180
"""Seconds to which Snakemake's plugin spaces out its queries while no job ends."""
_MARGIN = 30


def status_command() -> str:
    """`sacct` where Slurm keeps accounts, and otherwise `squeue`, if that cannot miss a job.

    The plugin takes a job that `squeue` no longer lists to be running, and would wait for ever.
    """
    if _output("sacct", "--noheader", "--allocations", "--starttime=now") is not None:
        return "sacct"
    found = re.search(r"^MinJobAge\s*=\s*(\d+)", _output("scontrol", "show", "config") or "", re.M)
    # With 0, Slurm never forgets a job.
    if found and 0 < int(found[1]) < _LONGEST_WAIT + _MARGIN:
        sys.exit(
            f"error: this Slurm keeps no accounts and forgets a finished job after {found[1]} s, "
            "so a run could wait for ever. Run on one node without the profile, as in `srun -c 16 "
            f"spotwise run DIR`, or ask for a MinJobAge of at least {_LONGEST_WAIT + _MARGIN}."
        )
    return "squeue"


def _output(program: str, *words: str) -> str | None:
    """What a program prints, or None if it is missing or fails."""
    if not shutil.which(program):
        return None
    done = subprocess.run([program, *words], capture_output=True, text=True)
    return None if done.returncode else done.stdout
