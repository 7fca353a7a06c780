"""The demo on a real Slurm, which `with-slurm` starts and stops."""

import os
import re
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

# The first time that it segments t030, a job holds more than it asked for.
TOO_MUCH_MEMORY = """
import time
if "t030.log" in log and not os.path.exists("tried"):
    open("tried", "w").close()
    held = b"x" * (1200 << 20)
    time.sleep(60)
"""


@pytest.fixture(scope="module")
def with_slurm(as_root):
    if not shutil.which("slurmctld", path=f"{os.defpath}:/usr/sbin"):
        pytest.skip("Debian's slurm-wlm and munge are not installed")
    return Path(__file__).with_name("with-slurm")


@pytest.fixture(scope="module")
def python(installed, tmp_path_factory):
    """The installation under a name without a space, as Snakemake's executors need."""
    link = tmp_path_factory.mktemp("link") / "env"
    link.symlink_to(installed.parent)
    return link / "bin/python"


def test_a_python_that_cannot_be_submitted_is_refused(with_slurm, installed, succeed, tmp_path):
    script = '! "$1" demo "$2" --profile slurm'
    printed = succeed(with_slurm, "sh", "-c", script, "-", installed / "spotwise", tmp_path)
    assert "error: Snakemake cannot submit jobs with" in printed


def test_slurm_gives_the_local_results_and_retries_with_more_memory(
    with_slurm, python, first_demo, results, sabotage, succeed, tmp_path
):
    folder = tmp_path / "my démo"
    script = '"$1" -m spotwise demo "$2" --profile slurm && scontrol --oneliner show job'
    words = (with_slurm, "sh", "-c", script, "-", python, folder)
    printed = succeed(*words, **sabotage("segment", TOO_MUCH_MEMORY))
    assert results(folder) == results(first_demo)
    assert "error:" not in printed

    jobs = [dict(re.findall(r"(\w+)=(\S*)", line)) for line in re.findall("JobId=.*", printed)]
    slides = [job for job in jobs if "grid_slide" in job["Comment"]]
    assert len(slides) == 10 + 1
    assert all("normalize_slide" in job["Comment"] for job in slides)
    [killed] = [job for job in jobs if job["JobState"] != "COMPLETED"]
    asked = [int(job["MinMemoryNode"].removesuffix("M")) for job in (killed, *slides)]
    assert max(asked) == 2 * asked[0]


def test_plain_snakemake_names_a_bad_scan_on_slurm(with_slurm, checkout, python, succeed, tmp_path):
    (tmp_path / "config").mkdir()
    (tmp_path / "config/config.yaml").touch()
    (tmp_path / "config/samples.tsv").write_text("file\ngood.tif\nbad.tif\n")
    shutil.copy(checkout / "sample_data/scans/t000.tif", tmp_path / "good.tif")
    (tmp_path / "bad.tif").write_text("not a picture")
    script = '! "$1" -m snakemake --profile config/profiles/slurm --retries 0 -d "$2"'
    printed = succeed(with_slurm, "sh", "-c", script, "-", python, tmp_path, cwd=checkout)
    assert "error: grid bad: bad.tif: is not a TIFF" in printed
    assert (tmp_path / "results/slides/good/normalized.tsv").exists()
    assert not (tmp_path / "results/expression.tsv").exists()
