from pathlib import Path
from types import SimpleNamespace

import pytest

from spotwise.cli import make_app
from spotwise.project.settings import GoSource
from spotwise.workflow.plan import make_plan
from spotwise.workflow.reporting import Reporting

GO = "go: {ontology: go.obo, annotations: go.gaf}\n"
REPLICATED = "file,cy3,cy5\na.tif,p,A\nb.tif,p,B\nc.tif,p,C\nd.tif,A,p\n"
JOB = SimpleNamespace(slide="a", clustering="auto", contrast="one")

EVERY_SECTION = """
go: {ontology: go.obo, annotations: go.gaf, max_q_value: 1e-7}
scan: {dyes: "green,red", polarity: dark, saturation: 4095}
grid: {blocks: 4 X 2, spots: 3x5, turn: 270, mirror: true}
segment: {method: fixed_circle}
tables: {foreground: mean, dyes: [green, red], controls: ["a,b", "c*"], red: F 635}
normalize: {within: loess, span: 0.25, between: scale}
contrasts: {one: -B + A}
differential: {by: spot}
combine: {check_swaps: false}
clusters: {auto: {method: hierarchical, k: 3, linkage: ward, distance: euclidean}}
report: {top_terms: 2}
"""


@pytest.mark.parametrize(
    ("command", "files", "sections"),
    [
        ("grid", "a.tif", ["scan", "grid"]),
        ("segment", "a.tif --grid=x", ["scan", "segment"]),
        ("normalize", "x", ["normalize"]),
        ("import", "x", ["tables"]),
        ("combine", "x y z", ["between", "combine"]),
        ("model", "x y z", ["between", "combine", "differential"]),
        ("cluster", "x", ["clusters"]),
        ("enrich", "x", ["go"]),
        ("report", "--results=x", ["report"]),
    ],
)
def test_a_command_reads_back_the_settings_of_the_config(project, command, files, sections):
    Path("d.txt").write_text("a spot table")
    project(EVERY_SECTION, REPLICATED.replace("d.tif", "d.txt"))
    plan = make_plan([], {})
    planner = Reporting(plan) if command == "report" else plan
    words = [command, *getattr(planner, f"{command}_flags")(JOB), *files.split(), "--output=x"]
    _, bound, _ = make_app().parse_args(words, exit_on_error=False)
    read = [value.model_dump() for value in bound.kwargs.values() if hasattr(value, "model_dump")]
    config = plan.config.model_dump(exclude={"go": set(GoSource.model_fields)})
    config["clusters"] = config["clusters"]["auto"]
    config["between"] = {"between": config["normalize"].pop("between")}
    assert len(read) == len(sections)
    assert all(config[section] in read for section in sections)


@pytest.mark.parametrize("name", ["none", "null", "-1", "--help", "[1]", '{"a": 1}', "a,b", "1.0"])
def test_sample_names_reach_combine_as_they_are(project, name):
    quoted = name.replace('"', '""')
    project(f"reference: '{name}'", f'file\tcy3\tcy5\na.tif\t"{quoted}"\tA\n')
    words = ["combine", *make_plan([], {}).combine_flags(JOB), "x", "--output=x"]
    given = make_app().parse_args(words, exit_on_error=False)[1].kwargs
    assert (given["reference"], list(given["cy3"])) == (name, [name])


def test_the_sheet_gives_dyes_and_array(project):
    project("", "slide,file_green,file_red,array\na,a.tif,b.tif,2\n")
    plan = make_plan([], {})
    assert plan.scans(JOB) == (Path("b.tif"), Path("a.tif"))
    assert plan.grid_flags(JOB) == [
        "--layout=results/layout.gal",
        "--array=2",
        "--slide=a",
        "--dyes=red,green",
    ]
    assert plan.layout_flags(JOB).count("--slide-dyes=red,green") == 2


def test_everything_is_planned_where_it_can_be(project):
    project(GO + "clusters:\n  auto:\n  six: {method: kmeans, k: 6}", REPLICATED)
    plan = make_plan([], {})
    assert (plan.clusterings, plan.enrichments, plan.notes) == (["auto", "six"],) * 2 + ([],)
    assert plan.contrasts == ["A_vs_p"]


def test_without_go_there_is_no_enrichment(project):
    project()
    plan = make_plan([], {})
    assert (plan.clusterings, plan.enrichments) == (["auto"], [])
    assert Reporting(plan).report_flags(JOB)[-1].startswith("--note=GO enrichment was skipped")


def test_replicates_do_not_count_as_samples(project):
    project(GO, "file,cy3,cy5\na.tif,pool,A\nb.tif,A,pool\nc.tif,pool,B\n")
    plan = make_plan([], {})
    assert (plan.clusterings, plan.enrichments) == ([], [])
    assert "the project has 2 samples" in plan.notes[0]


def test_exchanging_the_red_and_green_files_is_a_change(project):
    Path("a.tif").write_text("one")
    Path("b.tif").write_text("two")
    sources = []
    for files in ("a.tif,b.tif", "b.tif,a.tif"):
        project("", f"slide,file_red,file_green\na,{files}\n")
        sources.append(make_plan([], {}).grid_sources(JOB))
    assert sources[0] != sources[1]


def test_one_channel_slides_say_which_sample_is_over_which(project):
    project("reference: wt", "file,cy5\na.tif,wt\nb.tif,ko\n")
    assert "each sample over `wt`" in make_plan([], {}).values


def test_an_assay_has_its_own_normalisation_unless_the_user_sets_one(project):
    paired = "file,cy3,cy5\na.tif,normal 1,tumour 1\nb.tif,normal 2,tumour 2\n"
    project("assay: copy_number\nnormalize: {offset: 5.0}", paired)
    assert make_plan([], {}).normalize_flags(JOB) == ["--offset=5.0", "--within=median"]
    project("assay: copy_number\nnormalize: {within: none}", paired)
    assert make_plan([], {}).normalize_flags(JOB) == ["--within=none"]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("chip: {fdr: 0.1}", "`chip` needs the line `assay: chip`"),
        ("assay: chip\ncontrasts: {one: A - B}", "tests no `contrasts`"),
    ],
)
def test_keys_that_an_assay_would_ignore_are_refused(project, config, message):
    project(config)
    with pytest.raises(SystemExit, match=message):
        make_plan([], {})
