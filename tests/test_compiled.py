import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

import spotwise

pytestmark = pytest.mark.slow

HELPER = """
from spotwise.compiled import kernel
@kernel
def factor():
    return {}
"""
TOTAL = """
from spotwise.compiled import kernel
from spotwise.stage.helper import factor
@kernel
def total(values):
    return values[1] * factor()
"""
SCRIPT = """
import numba, numpy as np
setting = numba.config.CACHE_DIR
from spotwise.stage.total import total
assert numba.config.CACHE_DIR == setting
print(total(np.arange(3.0, dtype=np.{})), len(total.stats.cache_misses))
"""


@pytest.fixture
def package(tmp_path):
    """A small package with the real `compiled.py`, and a kernel whose helper is in another file."""
    package = tmp_path / "spotwise"
    (package / "stage").mkdir(parents=True)
    for name in ("compiled.py", "errors.py"):
        shutil.copy(Path(spotwise.__file__).with_name(name), package)
    for name in ("__init__.py", "model.py", "unrelated.py"):
        (package / name).touch()
    (package / "stage/helper.py").write_text(HELPER.format(2))
    (package / "stage/total.py").write_text(TOTAL)
    return package


def start(package, kind="float64", **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    return subprocess.Popen(
        [sys.executable, "-B", "-c", SCRIPT.format(kind)],
        cwd=package.parent,
        env=inherited | {name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        text=True,
    )


def answer(job):
    """The kernel's result, and 1 if it had to be compiled."""
    return job.communicate()[0].strip()


def test_only_a_change_in_the_subpackage_recompiles_and_the_old_code_is_deleted(package):
    assert answer(start(package)) == "2.0 1"
    (package / "unrelated.py").write_text("changed = True")
    assert answer(start(package)) == "2.0 0"
    (package / "stage/helper.py").write_text(HELPER.format(3))
    assert answer(start(package)) == "3.0 1"
    assert len(list(package.rglob("total.*.nbc"))) == 1


def test_code_goes_to_the_users_cache_if_it_cannot_go_beside_the_source(package, tmp_path):
    (package / "__pycache__").touch()
    home = tmp_path / "home"
    assert answer(start(package, HOME=home, XDG_CACHE_HOME=home)) == "2.0 1"
    assert list(home.rglob("total.*.nbc"))


def test_jobs_save_in_turn_to_the_folder_that_the_user_chose(package, tmp_path):
    chosen = tmp_path / "chosen"
    assert answer(start(package, "int64", NUMBA_CACHE_DIR=chosen)) == "2 1"
    kinds = ["float32", "float64"]
    with FileLock(next(chosen.glob("*/stage/*")) / "lock"):
        jobs = [start(package, kind, NUMBA_CACHE_DIR=chosen) for kind in kinds]
        assert answer(start(package, "int64", NUMBA_CACHE_DIR=chosen)) == "2 0"
        with pytest.raises(subprocess.TimeoutExpired):
            jobs[0].wait(2)
        assert len(list(chosen.rglob("total.*.nbc"))) == 1
    assert [answer(job) for job in jobs] == ["2.0 1"] * 2
    assert [answer(start(package, kind, NUMBA_CACHE_DIR=chosen)) for kind in kinds] == ["2.0 0"] * 2
    assert not list(package.rglob("*.nbc"))
