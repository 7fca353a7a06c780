import gzip
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from threading import Thread
from types import SimpleNamespace
from typing import get_args

import pytest

from spotwise.cli import make_app
from spotwise.cli.fetch_go import GAF_NAMES
from spotwise.project.settings import Organism
from spotwise.workflow.plan import make_plan

JOB = SimpleNamespace(clustering="auto")


def test_the_config_takes_the_organisms_that_can_be_fetched():
    assert set(get_args(get_args(Organism)[0])) == set(GAF_NAMES)


def test_probes_matter_to_every_go_job_and_the_slim_to_one(project):
    def sources():
        plan = make_plan([], {})
        return plan.enrich_sources(JOB), plan.slim_sources(JOB)

    project("go: {organism: worm, probes: a.tif, slim: b.tif}")
    first = sources()
    Path("b.tif").write_text("GO:0006412")
    second = sources()
    assert (second[0] == first[0], second[1] == first[1]) == (True, False)
    Path("a.tif").write_text("probe,gene")
    assert all(new != old for new, old in zip(sources(), second, strict=True))


@pytest.mark.parametrize("command", ["enrich", "slim"])
def test_the_files_and_filters_reach_the_commands(project, command):
    project("go: {organism: FLY, probes: a.tif, slim: b.tif, exclude_evidence: [IEA, ND]}")
    words = [command, *getattr(make_plan([], {}), f"{command}_flags")(JOB), "x", "--output=x"]
    given = make_app().parse_args(words, exit_on_error=False)[1].kwargs
    assert (given["annotations"], given["probes"]) == (Path("results/go/fly.gaf.gz"), Path("a.tif"))
    assert given["settings"].exclude_evidence == "IEA,ND"
    assert given.get("slim") == (Path("b.tif") if command == "slim" else None)


def test_significance_follows_the_report_unless_set(project):
    project("go: {organism: yeast, significance: 0.01}\nreport: {fdr: 0.1}")
    assert "--significance=0.01" in make_plan([], {}).go_flags(JOB)
    project("go: {organism: yeast}\nreport: {fdr: 0.1}")
    assert "--significance=0.1" in make_plan([], {}).go_flags(JOB)


@pytest.mark.parametrize("keys", ["annotations: sets.gmt", "organism: yeast, processes: false"])
def test_terms_can_be_tested_with_no_slim(project, keys):
    project(f"go: {{{keys}}}")
    Path("sets.gmt").touch()
    plan = make_plan([], {})
    assert (plan.enrichments, plan.slims) == (["auto"], False)


def test_the_rule_fetches_an_organisms_files(call, checkout, project):
    folder = project("go: {organism: Yeast}")
    obo = (checkout / "sample_data/go/go-subset.obo").read_bytes()
    gaf = gzip.compress((checkout / "sample_data/go/sgd-subset.gaf").read_bytes())
    served = {"ontology/go-basic.obo": obo, f"annotations/gaf/{GAF_NAMES['yeast']}.gaf.gz": gaf}
    for name, content in served.items():
        Path("site", name).parent.mkdir(parents=True)
        Path("site", name).write_bytes(content)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="site")) as site:
        Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{site.server_port}"
        variables = {"SPOTWISE_GO_URL": url, "SPOTWISE_CACHE": "cache", "no_proxy": "127.0.0.1"}
        run = call("spotwise", "run", folder, "fetch_go", **variables)
        site.shutdown()
    assert run.returncode == 0, run.stdout
    assert f"Fetching {url}" in run.stdout
    assert Path("results/go/go-basic.obo").read_bytes() == obo
    assert Path("results/go/yeast.gaf.gz").read_bytes() == gaf
