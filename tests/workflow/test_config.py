import re
import runpy
import tomllib
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from spotwise.errors import SpotwiseError
from spotwise.project.config import read_keys, validate
from spotwise.project.opening import open_project
from spotwise.project.settings import CONFIG, Config


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "layuot: x",
            "layuot: unknown key. Did you mean `layout`? Valid here: assay, samples",
        ),
        ("grid: {block: 4x4}", "grid.block: unknown key. Did you mean `blocks`?"),
        ("blocks: 4x4", "blocks: unknown key. It belongs under `grid`."),
        ("grid:\n  layout: x", "grid.layout: unknown key. It belongs at the start of a line"),
        ("gird:", "gird: unknown key. Did you mean `grid`?"),
        ("clusters: {x: {metod: kmeans}}", "clusters.x.metod: unknown key. Did you mean `method`?"),
        ("clusters: {method: kmeans}", "clusters: needs a name above the keys"),
        ("clusters: [auto]", "clusters: needs a name for each clustering"),
        ("clusters: {}", "at least 1"),
        ("clusters: {../x: {}}", "it names a folder"),
        ("clusters: {x: {method: auto, k: 5}}", "clusters.x: method auto takes no `k`"),
        ("grid: {blocks: 16}", "grid.blocks = 16: write rows x columns"),
        ("grid: 4x4", "grid: must hold `key: value` lines"),
        ("grid: {turn: 45}", "grid.turn = 45: should be 0, 90, 180 or 270"),
        ("grid: {turn: }", "grid.turn: has no value"),
        ("normalize: {span: 3}", "normalize.span = 3: should be less than or equal to 1"),
        ("tables:\n  dyes: green,red", "tables.dyes = green,red: should be a list in square"),
        ("layout: [a, b]", "layout: should be a file's path"),
        ("go: {ontology: go.obo}", "go: needs `organism`, or both `ontology` and `annotations`"),
        ("go: {annotations: go.gaf}", "go: needs `organism`, or both"),
        ("go: {organism: yeast, ontology: go.obo}", "but not both"),
        ("go: {organism: cat}", "go.organism = cat: should be 'yeast', 'human'"),
        ("go: {organism: fly, probes: x}", "go.probes: there is no file `x`"),
        ("go: {organism: fly, slim: x}", "go.slim: there is no file `x`"),
        ("layout: x.gal", "layout: there is no file `x.gal`"),
        ("corrections: fixes.tsv", "corrections: there is no file `fixes.tsv`"),
        ("go: {ontology: go.obo, annotations: x}", "go.annotations: there is no file `x`"),
        ("grid:\n\tturn: 90", "line 2: not valid YAML"),
        ("grid:\n  turn: 90\n  turn: 0", "line 3: `turn` is already set on line 2"),
        ("grid:\nlayout: x\ngrid:", "line 3: `grid` is already set on line 1"),
        ("layout:x.gal", "with a space after each colon"),
    ],
)
def test_a_fault_is_named(project, text, message):
    project(text)
    with pytest.raises(SpotwiseError, match=re.escape(message)) as error:
        open_project([], {})
    assert str(error.value).startswith("config/config.yaml")
    assert "\n" not in str(error.value)


def test_all_bad_keys_come_in_one_message():
    with pytest.raises(SpotwiseError, match=r"(?s)scan\.polarity.*grid\.turn"):
        validate({"scan": {"polarity": "up"}, "grid": {"turn": "1"}}, "config")


@pytest.mark.parametrize("name", ["007", "NO", "1.10", "2020-01-02", "1:20"])
def test_names_stay_text(project, name):
    project(f"reference: {name}\ngrid: {{mirror: yes, turn: 90}}")
    config = validate(read_keys(CONFIG), "config")
    assert (config.reference, config.grid.mirror, config.grid.turn) == (name, True, 90)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_saved_on_windows(tmp_path, encoding):
    path = tmp_path / "config.yaml"
    path.write_bytes("# 10 µm\r\nreference: témoin\r\n".encode(encoding))
    assert read_keys(path) == {"reference": "témoin"}


WORDS = st.sampled_from([*Config.model_fields, "auto", "k", "turn", "ontology", "1", "", None])


@given(
    st.dictionaries(
        WORDS, st.recursive(WORDS, lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner))
    )
)
def test_any_keys_give_a_config_or_a_message(keys):
    try:
        assert validate(keys, "config").clusters
    except SpotwiseError as error:
        assert str(error).startswith("config:")


def test_the_shipped_config_sets_nothing(checkout):
    assert validate(read_keys(checkout / CONFIG), "config") == Config()


def test_the_shipped_configs_examples_are_valid(checkout):
    text = (checkout / CONFIG).read_text().partition("\n\n")[2]
    assert validate(yaml.safe_load(re.sub(r"(?m)^# ", "", text)), "config").reference == "pool"


def test_the_reference_is_made_from_the_settings(checkout):
    page = runpy.run_path(checkout / "docs/make_config.py")["page"]()
    assert (checkout / "docs/config.md").read_text() == page, "run `make docs`"


def test_the_conda_environment_has_every_library_that_a_job_needs(checkout):
    needed = tomllib.loads((checkout / "pyproject.toml").read_text())["project"]["dependencies"]
    text = (checkout / "workflow/envs/spotwise.yaml").read_text()
    *conda, pip = yaml.safe_load(text)["dependencies"]
    listed = {line.replace(" ", "").replace("-base", "") for line in conda + pip["pip"]}
    assert [line for line in needed if line not in listed] == ["psutil>=6", "snakemake>=9.27"]


def test_a_config_file_on_the_command_line_replaces_the_projects(project):
    project("layout: layout.gal")
    Path("other.yaml").write_text("grid: {turn: 90, mirror: true}")
    config = open_project([Path("other.yaml")], {"grid": {"turn": "180"}}).config
    assert (config.layout, config.grid.turn, config.grid.mirror) == (None, 180, True)
