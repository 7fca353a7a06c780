"""The image commands, as a user types them."""

import shutil
import subprocess

import numpy as np
import polars as pl
import pytest
import tifffile

from spotwise.cli import main
from spotwise.formats.layouts.gal import read_gal
from spotwise.formats.results.spots import read_spots
from spotwise.model import Slide
from spotwise.settings.image import GridSettings, ScanSettings
from spotwise.steps.layout import layout


@pytest.fixture(scope="module")
def slide(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slide")
    main(["simulate", str(folder), "--condition", "dirty", "--blocks", "2x2", "--spots", "9x10"])
    return folder


def run(*words):
    main([str(word) for word in words])


def test_the_three_stages_give_what_extract_gives(slide, tmp_path):
    scan, layout = slide / "scan.tif", slide / "layout.gal"
    run("extract", scan, "--layout", layout, "-o", tmp_path / "whole.tsv")
    run("grid", scan, "--layout", layout, "-o", tmp_path / "grid.npz")
    run("segment", scan, "--grid", tmp_path / "grid.npz", "-o", tmp_path / "segments.npz")
    run("quantify", scan, "--segments", tmp_path / "segments.npz", "-o", tmp_path / "staged.tsv")
    assert (tmp_path / "staged.tsv").read_bytes() == (tmp_path / "whole.tsv").read_bytes()


def test_with_no_layout_the_inferred_one_is_written(slide, tmp_path):
    run(
        "extract",
        slide / "scan.tif",
        "-o",
        tmp_path / "spots.tsv",
        "--overlay",
        tmp_path / "grid.png",
    )
    assert [(b.rows, b.columns) for b in read_gal(tmp_path / "spots.inferred.gal").blocks] == [
        (9, 10)
    ] * 4
    assert read_spots(tmp_path / "spots.tsv").height == 360
    assert (tmp_path / "grid.png").read_bytes().startswith(b"\x89PNG")


def test_dyes_follow_the_file_names_not_their_order(slide, tmp_path):
    with tifffile.TiffFile(slide / "scan.tif") as file:
        for page, name in zip(file.pages, ("a_635.tif", "a_532.tif"), strict=True):
            tifffile.imwrite(tmp_path / name, page.asarray())
    counts = ("--blocks", "2x2", "--spots", "9x10")
    run(
        "extract", tmp_path / "a_532.tif", tmp_path / "a_635.tif", *counts, "-o", tmp_path / "s.tsv"
    )
    truth = pl.read_csv(slide / "truth.tsv", separator="\t")
    ours = read_spots(tmp_path / "s.tsv")["log2_ratio"].filter(truth["visible"])
    assert np.corrcoef(ours, truth.filter("visible")["log2_ratio"])[0, 1] > 0.9


def test_limma_reads_the_gpr_as_it_is(slide, tmp_path):
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", "library(limma)"], capture_output=True).returncode
    ):
        pytest.skip("R with limma is not installed")
    run("extract", slide / "scan.tif", "--layout", slide / "layout.gal", "-o", tmp_path / "s.gpr")
    script = 'RG <- limma::read.maimages("s.gpr", "genepix", verbose=FALSE); cat(RG$R - RG$Rb)'
    printed = subprocess.run(
        ["Rscript", "-e", script], cwd=tmp_path, capture_output=True, check=True
    )
    truth = pl.read_csv(slide / "truth.tsv", separator="\t")["red"]
    assert np.corrcoef(np.array(printed.stdout.split(), float), truth)[0, 1] > 0.95


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--blocks", "2x2", "--spots", "7x10"], r"scan.tif: no credible grid: \d+ spots lie"),
        (["--spots", "9x10"], "give both `blocks` and `spots`"),
        (["--blocks", "2by2"], "--blocks 2by2: write rows x columns"),
        (["--layout", "missing.gal"], "missing.gal"),
    ],
)
def test_a_mistake_is_one_message_and_no_output(slide, tmp_path, words, message):
    with pytest.raises(SystemExit, match=f"^error: .*{message}"):
        run("extract", slide / "scan.tif", *words, "-o", tmp_path / "spots.tsv")
    assert not list(tmp_path.iterdir())


def test_a_stage_refuses_the_wrong_working_file(slide, tmp_path):
    with pytest.raises(SystemExit, match="is not what `spotwise grid` writes"):
        run("segment", slide / "scan.tif", "--grid", slide / "layout.gal", "-o", tmp_path / "s.npz")


def test_layout_passes_over_a_bad_file_and_takes_each_slides_own_settings(slide, tmp_path):
    (tmp_path / "bad.tif").write_text("no scan")
    pages = np.rot90(tifffile.imread(slide / "scan.tif", key=[0, 1]), axes=(1, 2))
    for name, page in zip("ab", pages, strict=True):
        tifffile.imwrite(tmp_path / f"{name}.tif", page)
    slides = [
        Slide("bad", (tmp_path / "bad.tif",), None, None, None),
        Slide("s", (tmp_path / "a.tif", tmp_path / "b.tif"), ("red", "green"), None, None, turn=90),
    ]
    layout(slides, output=tmp_path / "print.gal", scan=ScanSettings(), settings=GridSettings())
    assert [(b.rows, b.columns) for b in read_gal(tmp_path / "print.gal").blocks] == [(9, 10)] * 4


def test_the_pin_that_the_warning_offers_can_be_pasted(slide, tmp_path, caplog):
    words = ["grid", slide / "scan.tif", "--blocks=2x2", "--spots=10x10", "--slide=my slide"]
    words += ["-o", tmp_path / "grid.npz", "--blocks-table", tmp_path / "blocks.tsv"]
    run(*words)
    line, titles = caplog.text.split("`")[1:4:2]
    (tmp_path / "pins.tsv").write_text(f"{titles}\n{line}\n")
    run(*words, "--corrections", tmp_path / "pins.tsv")
    blocks = pl.read_csv(tmp_path / "blocks.tsv", separator="\t")
    assert blocks["status"].to_list() == ["pinned", "ok", "ok", "ok"]
