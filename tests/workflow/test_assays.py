"""Each other assay's simulated project, through the workflow."""

import pytest

from spotwise.cli import main
from spotwise.settings.assays import OTHER_ASSAYS


@pytest.mark.slow
@pytest.mark.parametrize("name", [*OTHER_ASSAYS, "classify"])
def test_a_simulated_project_runs_to_its_report_once(call, checkout, tmp_path, name):
    main(["simulate", str(tmp_path), "--assay", name])
    run = call("spotwise", "run", tmp_path)
    assert run.returncode == 0, run.stdout
    assert list((tmp_path / "results" / name).glob("*.tsv"))
    assert 'id="assay-1"' in (tmp_path / "results/report.html").read_text(encoding="utf-8")
    assert "Nothing to be done" in call("spotwise", "run", tmp_path).stdout
    lint = call("snakemake", "--lint", "-s", checkout / "Snakefile", cwd=tmp_path)
    assert lint.returncode == 0, lint.stdout
