import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data that lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data is not at ../shared/data")
    return folder


@pytest.fixture(scope="session")
def checkout():
    return Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def call():
    """Run `spotwise` or `snakemake` with no environment activated."""

    def call(program, *words, cwd=None, new_session=False, **variables):
        return subprocess.run(
            [sys.executable, "-m", program, *map(str, words)],
            cwd=cwd,
            start_new_session=new_session,
            env=os.environ | {"PATH": os.defpath} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return call
