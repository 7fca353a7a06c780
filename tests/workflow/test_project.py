import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from spotwise.errors import SpotwiseError
from spotwise.project.opening import open_project


@pytest.mark.parametrize(
    ("config", "rows", "message"),
    [
        ("", "a,gone.tif,pool,A", "line 2: there is no file `gone.tif`"),
        ("reference: Pool", "a,a.tif,pool,A", "the reference `Pool` is on no slide"),
    ],
)
def test_the_sheet_is_checked_before_any_job(project, config, rows, message):
    project(config, f"slide,file,cy3,cy5\n{rows}\n")
    with pytest.raises(SpotwiseError, match=r"config/samples\.tsv") as error:
        open_project([], {})
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("contrasts: {x: A - Z}", "contrasts.x: the contrast `A - Z` names no known sample"),
        ("contrasts: {x: A - B}", "no sample has a replicate"),
        ("contrasts: {x: pool}", "is the reference"),
        ("contrasts: [A - B]", "needs a name for each contrast"),
        ("contrasts: {../x: A - B}", "it names a folder or file"),
        ("matrix: gone.tsv", "matrix: there is no file `gone.tsv`"),
        ("matrix: m.tsv\nlayout: layout.gal", "`layout` is for slides"),
        ("matrix: m.tsv\nreference: a1", "with a matrix it names a group"),
        ("matrix: m.tsv\ncontrasts: {x: a1 - b1}", "set `matrix.groups`"),
        ("matrix: {file: m.tsv, groups: {a: [a1, a3]}}", "has no column `a3`"),
        ("matrix: {file: m.tsv, groups: {a: a*, b: '*1'}}", "`a1` is in both `a` and `b`"),
        ("matrix: {file: m.tsv, groups: {a: a*, b: b1}}\ncontrasts: {x: a - c}", "no known sample"),
    ],
)
def test_contrasts_and_groups_are_checked_before_any_job(project, config, message):
    project(config)
    Path("m.tsv").write_text("gene\ta1\ta2\tb1\ng\t1\t2\t3\n")
    with pytest.raises(SpotwiseError, match=r"^config/config\.yaml") as error:
        open_project([], {})
    assert message in str(error.value)


def test_default_contrasts_get_distinct_file_names(project):
    project("", "file,cy3,cy5\na.tif,p,x/1\nb.tif,p,x/1\nc.tif,p,x:1\nd.tif,p,x:1\n")
    assert open_project([], {}).contrasts == {
        "x_1_vs_p": "`x/1` - `p`",
        "x_1_vs_p_2": "`x:1` - `p`",
    }


def test_a_correction_of_a_spot_table_is_not_ignored(project):
    project("", "file\na.gpr\n")
    Path("a.gpr").touch()
    Path("config/corrections.tsv").write_text("slide,action,block\na,reject,1\n")
    with pytest.raises(SpotwiseError, match="`a` is a spot table"):
        open_project([], {})


def test_a_folder_with_no_config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SpotwiseError, match=r"config\.yaml: there is no such file"):
        open_project([], {})


def test_a_correction_for_no_slide_is_not_ignored(project):
    project()
    Path("config/corrections.tsv").write_text("slide,action,block\naa,reject,1\n")
    with pytest.raises(SpotwiseError, match="no slide `aa`; did you mean `a`"):
        open_project([], {})


def test_an_input_that_a_run_would_replace_is_refused(project):
    project("layout: results/slides/a/layout.gal")
    Path("results/slides/a").mkdir(parents=True)
    Path("results/slides/a/layout.gal").touch()
    with pytest.raises(SpotwiseError, match="copy it out of results"):
        open_project([], {})


def test_a_checkout_runs_the_same_experiment_as_sample_data(checkout, clone, monkeypatch):
    def absolute(project):
        config = project.config
        slides = [
            replace(slide, files=tuple(path.resolve() for path in slide.files))
            for slide in project.slides.values()
        ]
        files = [config.layout, config.go.ontology, config.go.annotations]
        rest = config.model_dump(exclude={"samples", "layout", "go"})
        return slides, [path.resolve() for path in files], rest

    demo = open_project([], {})
    assert demo.is_demo
    from_checkout = absolute(demo)
    monkeypatch.chdir(checkout / "sample_data")
    assert absolute(open_project([], {})) == from_checkout


@pytest.mark.parametrize("how", ["sheet", "key", "override"])
def test_own_slides_in_a_checkout_inherit_nothing(clone, how):
    Path("mine.tif").touch()
    Path("config/samples.tsv" if how == "sheet" else "mine.tsv").write_text("file\nmine.tif\n")
    if how == "key":
        with Path("config/config.yaml").open("a") as config:
            config.write("samples: mine.tsv\n")
    project = open_project([], {"samples": "mine.tsv"} if how == "override" else {})
    assert list(project.slides) == ["mine"]
    assert (project.config.layout, project.config.go, project.config.reference) == (None,) * 3


@pytest.fixture
def clone(checkout, tmp_path, monkeypatch):
    shutil.copytree(checkout / "config/demo", tmp_path / "config/demo")
    shutil.copy(checkout / "config/config.yaml", tmp_path / "config")
    (tmp_path / "sample_data").symlink_to(checkout / "sample_data")
    monkeypatch.chdir(tmp_path)
