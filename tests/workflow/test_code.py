import pytest

from spotwise.workflow.code import PACKAGE, source_files


def test_imports_are_followed_however_they_are_written(tmp_path):
    files = {
        "cli/go.py": "import json\nfrom pkg.a import one\ndef go():\n    import pkg.late",
        "cli/other.py": "import pkg.unused",
        "a/__init__.py": "",
        "a/one.py": "from .two import x\nfrom .. import up",
        "a/two.py": "def x():\n    import pkg.a.one, pkg.used\ndef y():\n    import pkg.unused",
        "a/templates/page.html": "",
        "late.py": "",
        "up.py": "",
        "used.py": "",
        "unused.py": "",
    }
    package = tmp_path / "pkg"
    for name, text in files.items():
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        (package / name).write_text(text)
    found = {path.relative_to(package).as_posix() for path in source_files("go", package)}
    assert found == set(files) - {"cli/other.py", "unused.py"}


def test_the_reports_templates_are_its_code_alone():
    template = PACKAGE / "report/templates/report.html"
    assert template in source_files("report")
    assert template not in source_files("cluster")


def test_a_later_image_stage_is_not_part_of_an_earlier_one():
    quantify = set((PACKAGE / "image/quantify").glob("*.py"))
    assert quantify & source_files("quantify")
    assert not quantify & (source_files("grid") | source_files("segment"))


@pytest.mark.parametrize(
    ("stage", "commands"),
    [("cluster", "cluster compare"), ("image/grid", "grid layout"), ("ontology", "enrich slim")],
)
def test_no_module_of_a_stage_is_missed(stage, commands):
    assert set((PACKAGE / stage).glob("*.py")) <= set().union(*map(source_files, commands.split()))
