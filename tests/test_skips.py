"""CI must not pass because a test's tool was missing."""

import shutil
import subprocess
import sys

import pytest

TESTS = """
import pytest

def test_public(data): ...

def test_tool():
    pytest.skip("no tool")

@pytest.mark.skipif(True, reason="no oracle")
def test_oracle(): ...
"""


@pytest.mark.slow
def test_only_absent_public_data_may_be_skipped(checkout, tmp_path):
    folder = tmp_path / "checkout/tests"
    folder.mkdir(parents=True)
    shutil.copy(checkout / "tests/conftest.py", folder)
    (folder / "test_some.py").write_text(TESTS)
    (folder / "test_module.py").write_text("import pytest\npytest.importorskip('no_library')\n")
    words = [sys.executable, "-m", "pytest", "-q", "--fail-on-skip", "--numprocesses=1"]
    run = subprocess.run(words, cwd=folder, capture_output=True, text=True)
    assert run.returncode == 1
    assert "1 failed, 1 skipped, 2 errors" in run.stdout
    assert all(f"Skipped: {why}" in run.stdout for why in ("no tool", "no oracle", "could not"))
