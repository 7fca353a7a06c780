import pytest

from spotwise.workflow.slurm import status_command


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    def slurm(*, accounts, seconds):
        scripts = {
            "sacct": f"exit {int(not accounts)}",
            "scontrol": f"echo 'MinJobAge = {seconds} sec'",
        }
        for name, script in scripts.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))

    return slurm


@pytest.mark.parametrize(
    ("accounts", "seconds", "command"),
    [(True, 10, "sacct"), (False, 300, "squeue"), (False, 0, "squeue")],
)
def test_accounts_are_used_where_they_are_kept(slurm, accounts, seconds, command):
    slurm(accounts=accounts, seconds=seconds)
    assert status_command() == command


def test_a_slurm_that_could_lose_a_job_is_refused(slurm):
    slurm(accounts=False, seconds=60)
    with pytest.raises(SystemExit, match="forgets a finished job after 60 s"):
        status_command()
