"""A correction made in the demo's report, and the run that follows."""

import subprocess
import sys

import polars as pl
import pytest


def spotwise(*words):
    subprocess.run([sys.executable, "-m", "spotwise", *words], check=True)


@pytest.mark.slow
def test_a_saved_correction_redoes_only_its_slide_and_what_follows(visit, tmp_path):
    spotwise("demo", tmp_path)
    report = tmp_path / "results/report.html"
    assert report.stat().st_size < 15_000_000
    page = visit(report)
    page.wait_for_selector("body[data-drawn]")
    methods = page.inner_text("#methods")
    assert all(words in methods for words in ("span 0.3", "Smyth GK", "release 2019-01-27"))
    page.fill("#search", "RPT1")
    page.press("#search", "Enter")
    spot = page.locator("#gene .spot[data-slide=t030]").first
    position = {key: int(spot.get_attribute(f"data-{key}")) for key in ("block", "row", "column")}
    spot.locator("button").click()
    page.wait_for_selector("#slide[aria-busy=false]")
    page.check("[value=reject]")
    page.click("#viewer")
    with page.expect_download() as download:
        page.click("#save-corrections")
    download.value.save_as(tmp_path / "config/corrections.tsv")

    before = {path: path.stat().st_mtime_ns for path in tmp_path.glob("results/slides/*/*")}
    spotwise("run", tmp_path)
    redone = {path.parent.name for path, time in before.items() if path.stat().st_mtime_ns != time}
    assert redone == {"t030"}
    spots = pl.read_csv(tmp_path / "results/slides/t030/spots.tsv", separator="\t")
    assert spots.filter(**position)["name", "flags", "weight"].row(0) == ("RPT1", "rejected", 0)
    page.reload()
    assert "t030: reject block" in page.inner_text("#corrections")
    assert "rejected by hand" in page.inner_text("#methods")
