from pathlib import Path

import pytest

from spotwise.steps.logs import at_fault, failure_lines, warning_lines


@pytest.fixture
def logs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(texts):
        paths = [Path("logs", f"{name}.log") for name in texts]
        for path, text in zip(paths, texts.values(), strict=True):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return paths

    return write


def test_a_warning_is_given_once_with_its_jobs(logs):
    paths = logs(
        {
            "combine": "Combined.\nwarning: few genes\n",
            "grid/a.1": "warning: lossy\nFound 8 blocks.\n",
            "grid/b": "warning: lossy\n",
            "segment/b": "warning: lossy\n",
        }
    )
    assert warning_lines([*paths, Path("logs/deleted.log")]) == [
        "warning: combine: few genes",
        "warning: grid a.1, b: lossy",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Reading.\nerror: a.tif: cut short\n", "a.tif: cut short"),
        ("Traceback (most recent call last):\n  File\nMemoryError\n", "MemoryError"),
        ("Reading.\n", "stopped without naming a cause"),
    ],
)
def test_a_failure_shows_its_cause_and_log(logs, tmp_path, text, cause):
    [line] = failure_lines(logs({"grid/a": text}))
    assert line.startswith(f"error: grid a: {cause}")
    assert line.endswith(f"log: {tmp_path / 'logs/grid/a.log'}")


def test_of_a_group_the_job_that_names_a_cause_is_at_fault(logs):
    paths = logs({"grid/a": "Found 8 blocks.\n", "segment/a": "error: no\n", "view/a": ""})
    assert at_fault(paths) == Path("logs/segment/a.log")
