import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

NO_DATA = "the public data is not at"
"""Starts the reason of the one skip that CI expects."""


def pytest_addoption(parser):
    parser.addoption(
        "--fail-on-skip",
        action="store_true",
        help="fail a test that is skipped, unless for want of the public data",
    )


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return fail_skip((yield), item.config)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    return fail_skip((yield), collector.config)


def fail_skip(report, config):
    """The report itself is changed, so the failure also comes back from a worker of xdist."""
    if config.getoption("--fail-on-skip") and report.skipped and not hasattr(report, "wasxfail"):
        *_, reason = report.longrepr
        if NO_DATA not in reason:
            report.outcome, report.longrepr = "failed", f"{reason} (--fail-on-skip forbids this)"
    return report


@pytest.fixture(scope="session")
def data():
    """The folder of public data that lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"{NO_DATA} ../shared/data; see docs/public-data.md")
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
