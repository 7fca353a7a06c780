from pathlib import Path

import pytest

from spotwise.project.settings import NormalizeSection
from spotwise.settings.expression import BetweenSettings, NormalizeSettings
from spotwise.steps.guides import grid_settings, scan_settings
from spotwise.workflow.arguments import part
from spotwise.workflow.plan import make_plan

GO = "go: {ontology: go.obo, annotations: go.gaf}\n"
REPLICATED = "file,cy3,cy5\na.tif,p,A\nb.tif,p,B\nc.tif,p,C\nd.tif,A,p\n"


def test_a_step_gets_only_its_part_of_a_section():
    section = NormalizeSection(within="loess", span=0.25, between="scale")
    assert part(section, NormalizeSettings) == NormalizeSettings(within="loess", span=0.25)
    assert part(section, BetweenSettings) == BetweenSettings(between="scale")


def test_the_sheet_comes_before_the_config(project):
    project("grid: {mirror: true}", "slide,file_green,file_red,turn\na,a.tif,b.tif,90\n")
    plan = make_plan([], {})
    slide = plan.slide("a")
    assert slide.files == (Path("b.tif"), Path("a.tif"))
    assert scan_settings(plan.config.scan, slide).dyes == "red,green"
    grid = grid_settings(plan.config.grid, slide)
    assert (grid.turn, grid.mirror) == (90, True)


def test_everything_is_planned_where_it_can_be(project):
    project(GO + "clusters:\n  auto:\n  six: {method: kmeans, k: 6}", REPLICATED)
    plan = make_plan([], {})
    assert (plan.clusterings, plan.enrichments, plan.notes) == (["auto", "six"],) * 2 + ([],)
    assert plan.contrasts == ["A_vs_p"]


def test_without_go_there_is_no_enrichment(project):
    project()
    plan = make_plan([], {})
    assert (plan.clusterings, plan.enrichments) == (["auto"], [])
    assert plan.notes[-1].startswith("GO enrichment was skipped")


def test_replicates_do_not_count_as_samples(project):
    project(GO, "file,cy3,cy5\na.tif,pool,A\nb.tif,A,pool\nc.tif,pool,B\n")
    plan = make_plan([], {})
    assert (plan.clusterings, plan.enrichments) == ([], [])
    assert "the project has 2 samples" in plan.notes[0]


def test_one_channel_slides_say_which_sample_is_over_which(project):
    project("reference: wt", "file,cy5\na.tif,wt\nb.tif,ko\n")
    assert "each sample over `wt`" in make_plan([], {}).values


def test_an_assay_has_its_own_normalisation_unless_the_user_sets_one(project):
    paired = "file,cy3,cy5\na.tif,normal 1,tumour 1\nb.tif,normal 2,tumour 2\n"
    project("assay: copy_number\nnormalize: {offset: 5.0}", paired)
    assert make_plan([], {}).config.normalize == NormalizeSection(offset=5, within="median")
    project("assay: copy_number\nnormalize: {within: none}", paired)
    assert make_plan([], {}).config.normalize == NormalizeSection(within="none")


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
