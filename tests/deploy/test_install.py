"""spotwise as users install it, outside the checkout."""

import os
import shutil

import polars as pl
import pytest

pytestmark = pytest.mark.slow


def cluster_count(project):
    table = project / "results/clusters/auto/clusters.tsv"
    return pl.read_csv(table, separator="\t")["cluster"].max()


def test_the_demo_runs_from_a_wheel(first_demo):
    assert cluster_count(first_demo) == 6


def test_the_demo_runs_from_a_git_url(checkout, install, succeed, tmp_path):
    programs = install(f"git+{checkout.as_uri()}", "from gït")
    succeed(programs / "spotwise", "demo", tmp_path / "a démo")
    assert cluster_count(tmp_path / "a démo") == 6


def test_a_read_only_installation_gives_the_same_results(
    as_root, installed, first_demo, results, succeed, tmp_path
):
    script = 'mount --bind -o ro "$1" "$1" && "$1/bin/spotwise" demo "$2"'
    cache = tmp_path / "cache"
    words = ("unshare", "--mount", "sh", "-c", script, "-", installed.parent, tmp_path / "demo")
    succeed(*words, XDG_CACHE_HOME=str(cache))
    assert list(cache.rglob("*.nbc"))
    assert results(tmp_path / "demo") == results(first_demo)


def test_the_workflow_is_a_module_of_another(installed, first_demo, results, succeed, tmp_path):
    made = shutil.ignore_patterns("results", "logs", ".snakemake")
    folder = shutil.copytree(first_demo, tmp_path / "project", ignore=made)
    config = folder / "config/config.yaml"
    own = "".join(f"  {line}\n" for line in config.read_text().splitlines())
    config.write_text(f"theirs: 1\narrays:\n{own}")
    (folder / "Snakefile").write_text(
        "import spotwise\n"
        'configfile: "config/config.yaml"\n'
        "module arrays:\n"
        "    snakefile: spotwise.snakefile()\n"
        '    config: config["arrays"]\n'
        "use rule * from arrays as arrays_*\n"
        "rule count:\n"
        "    default_target: True\n"
        '    input: "results/clusters/auto/clusters.tsv", rules.arrays_all.input\n'
        '    output: "count.txt"\n'
        '    shell: "wc -l < {input[0]} > {output}"\n'
    )
    succeed(installed / "snakemake", "--cores", "all", "--force-use-threads", cwd=folder)
    assert int((folder / "count.txt").read_text()) == 1 + len(
        pl.read_csv(folder / "truth/genes.tsv", separator="\t")
    )
    assert results(folder) == results(first_demo)


@pytest.fixture
def conda(succeed, tmp_path):
    """Snakemake needs conda itself, which micromamba can install."""
    if found := shutil.which("conda"):
        return found
    if not (micromamba := shutil.which("micromamba")):
        pytest.skip("neither conda nor micromamba is on the PATH")
    succeed(micromamba, "create", "-y", "-p", tmp_path / "conda", "-c", "conda-forge", "conda")
    return tmp_path / "conda/bin/conda"


def test_jobs_run_in_the_conda_environment(conda, installed, succeed, tmp_path):
    path = os.pathsep.join([os.path.split(conda)[0], os.defpath])
    succeed(installed / "spotwise", "demo", tmp_path / "demo", "--", "--sdm", "conda", PATH=path)
    assert cluster_count(tmp_path / "demo") == 6
    assert '"python": "3.13' in (tmp_path / "demo/results/provenance/combine.json").read_text()
