from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from spotwise.cli import main
from spotwise.formats.layouts.gal import read_gal
from spotwise.formats.scans.scan import read_scan
from spotwise.simulate.slide import CONDITIONS, simulate_slide

SAMPLE_DATA = Path(__file__).parents[2] / "sample_data"


def test_the_sample_project_is_made_again_byte_for_byte(tmp_path):
    main(["simulate", str(tmp_path)])
    made = {path.relative_to(tmp_path): path.read_bytes() for path in tmp_path.rglob("*.*")}
    folders = ("", "config", "go", "scans", "truth")
    kept = [path for folder in folders for path in (SAMPLE_DATA / folder).glob("[!.]*.*")]
    assert set(made) == {path.relative_to(SAMPLE_DATA) for path in kept}
    assert [name for name in made if made[name] != (SAMPLE_DATA / name).read_bytes()] == []
    assert sum(map(len, made.values())) < 10_000_000


@pytest.mark.parametrize("condition", ["orange", "dark"])
def test_one_slide_reads_back_as_it_was_simulated(tmp_path, condition):
    flags = ["--condition", condition, "--blocks", "1x2", "--spots", "5x6", "--seed", "3"]
    main(["simulate", str(tmp_path), *flags])
    spec = replace(CONDITIONS[condition], block_rows=1, block_columns=2, rows=5, columns=6)
    slide = simulate_slide(spec, 3)
    scan, layout = read_scan([tmp_path / "scan.tif"]), read_gal(tmp_path / "layout.gal")
    for read, made in zip(scan.channels, slide.scan.channels, strict=True):
        assert read.name == made.name
        assert np.array_equal(read.pixels, made.pixels)
    assert (layout.blocks, layout.staggered) == (slide.layout.blocks, slide.layout.staggered)
    truth = pl.read_csv(tmp_path / "truth.tsv", separator="\t")
    np.testing.assert_allclose(truth["x"], slide.truth["x"], atol=1e-3)


def test_a_folder_that_holds_anything_is_left_alone(tmp_path):
    (tmp_path / "layout.gal").write_text("mine")
    with pytest.raises(SystemExit, match="is not empty"):
        main(["simulate", str(tmp_path)])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("flags", [["--condition", "muddy"], ["--blocks", "2x2"]])
def test_a_wrong_or_missing_condition_lists_the_conditions(tmp_path, flags):
    with pytest.raises(SystemExit, match="plain, tilted"):
        main(["simulate", str(tmp_path), *flags])
