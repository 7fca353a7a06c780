import hashlib
import os
import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def as_root():
    if sys.platform != "linux" or os.geteuid():
        pytest.skip("mounts and namespaces need root on Linux")


@pytest.fixture(scope="session")
def results():
    """The checksum of each file under a project's results/."""

    def results(project):
        folder = project / "results"
        files = (path for path in folder.rglob("*") if path.is_file())
        return {
            str(path.relative_to(folder)): hashlib.sha256(path.read_bytes()).hexdigest()
            for path in files
        }

    return results


@pytest.fixture(scope="session")
def succeed():
    """Run a command away from the checkout and its environment, and return what it printed."""

    def succeed(*words, cwd="/", **variables):
        run = subprocess.run(
            list(map(str, words)),
            cwd=cwd,
            env=os.environ | {"PATH": os.defpath, "PYTHONPATH": ""} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=1200,
        )
        assert run.returncode == 0, run.stdout
        return run.stdout

    return succeed


@pytest.fixture(scope="session")
def install(checkout, succeed, tmp_path_factory):
    """Make a new environment with one requirement, and return its bin folder."""

    def install(requirement, name):
        folder = tmp_path_factory.mktemp("install") / name
        succeed(sys.executable, "-m", "venv", folder)
        pins = ("--constraint", checkout / "constraints.txt")
        succeed(folder / "bin/python", "-m", "pip", "install", *pins, requirement)
        return folder / "bin"

    return install


@pytest.fixture(scope="session")
def installed(checkout, install, succeed, tmp_path_factory):
    """From a built wheel, with the Slurm plugin."""
    folder = tmp_path_factory.mktemp("wheel")
    succeed(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, checkout)
    [wheel] = folder.iterdir()
    return install(f"{wheel}[slurm]", "my énv")


@pytest.fixture(scope="session")
def first_demo(installed, succeed, tmp_path_factory):
    """A new installation's first run, in which every loop is compiled."""
    folder = tmp_path_factory.mktemp("first") / "my démo"
    assert "The report is" in succeed(installed / "spotwise", "demo", folder)
    return folder


@pytest.fixture
def sabotage(tmp_path):
    """Variables under which each job of one stage runs some Python as it opens its `log`."""

    def sabotage(stage, code):
        folder = tmp_path / "sabotage"
        folder.mkdir(exist_ok=True)
        (folder / "sitecustomize.py").write_text(
            "import os, re, sys\n"
            "def hook(event, arguments):\n"
            f"    if event == 'open' and re.match('logs/{stage}[./]', str(arguments[0])):\n"
            f"        exec({code!r}, dict(os=os, sys=sys, log=str(arguments[0])))\n"
            "if 'spotwise.workflow.worker' in sys.orig_argv:\n"
            "    sys.addaudithook(hook)\n"
        )
        path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
        return {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1"}

    return sabotage
