import shutil
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from spotwise.errors import InputError
from spotwise.formats.results.spots import read_spots, write_spots
from spotwise.formats.spot_tables.gpr import write_gpr
from spotwise.formats.text.atf import read_records
from spotwise.formats.text.table import read_table
from spotwise.model import POSITION, Channel, Scan

NAMES = ['5" end', "a #b", "tab\there", "it's", "", "µ, x"]
STATISTICS = {"sd": 8, "total": 9000, "saturated": 0, "above_1sd": 90, "above_2sd": 80}
BACKGROUND = {"background_median": 100, "background_mean": 110, "background_sd": 10}
SHARED = "pixels background_pixels circularity median_of_ratios mean_of_ratios ratios_sd"


def spot_table(channels=("red", "green")):
    values = [1.5, 2.5, 3.5, 4.5, 5.5, None]
    numbers = [name + part for name in channels for part in ("", "_background", "_se")]
    return pl.DataFrame(
        {
            "block": [1, 1, 1, 1, 1, 1],
            "row": [1, 1, 1, 2, 2, 2],
            "column": [1, 2, 3, 1, 2, 3],
            "id": ["00001", "b", "c", "d", "", "f"],
            "name": NAMES,
            "kind": ["gene", "control", "gene", "gene", "empty", "gene"],
            **dict.fromkeys(["x", "y", "diameter", *numbers], values),
            **dict.fromkeys(["log2_ratio", "log2_ratio_se"], values),
            "flags": ["", "dirty", "not_found", "rejected", "empty,not_found", "off_image"],
            "weight": [1, 0.5, 1, 0, 0, 0],
        },
        schema_overrides={**dict.fromkeys(POSITION, pl.Int32), "weight": pl.Float64},
        strict=False,
    )


def gpr(path, lasers, pixel_size=5.0):
    columns = dict.fromkeys([*SHARED.split(), "region_ratio", "region_r2"], 1.0)
    for index, name in enumerate(lasers):
        median = pl.Series([500 - 300 * index, 50, 100, 300, 300, None])
        own = {"median": median, "mean": median + 10.5, **STATISTICS, **BACKGROUND}
        columns |= {f"{name}_{key}": value for key, value in own.items()}
    channels = tuple(Channel(name, np.zeros((9, 9)), laser) for name, laser in lasers.items())
    scan = Scan(channels, pixel_size, (1000, 0))
    write_gpr(spot_table(lasers), pl.DataFrame(columns), scan, path, image_files=[Path('a".tif')])
    return read_table(path, required=POSITION)


def test_a_spot_table_comes_back_in_order(tmp_path):
    write_spots(spot_table().reverse(), tmp_path / "spots.tsv")
    spots = read_spots(tmp_path / "spots.tsv")
    assert spots.schema == spot_table().schema
    assert spots.equals(spot_table())


def test_a_spot_table_cut_within_a_row_is_refused(tmp_path):
    path = tmp_path / "spots.tsv"
    write_spots(spot_table(), path)
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(InputError, match=r"line 7.*cut short"):
        read_spots(path)


def test_gpr_arithmetic_and_flags(tmp_path):
    table = gpr(tmp_path / "a.gpr", {"red": 633, "green": 543})
    assert table.preamble[1] == f"{len(table.preamble) - 2}\t{table.frame.width}"
    assert table.integers("Flags").to_list() == [0, 0, -50, -100, -75, -100]
    assert table.numbers("Log Ratio (635/532)").to_list() == [2, None, None, 0, 0, None]
    first = {"X": 1008, "F635 Median - B635": 400, "SNR 532": 10.05, "spotwise red": 1.5}
    assert {title: table.numbers(title)[0] for title in first} == first


@pytest.mark.parametrize(
    ("lasers", "labels"),
    [
        ({"signal": 532}, [532]),
        ({"signal": None}, [635]),
        ({"red": None, "green": None, "blue": 473, "yellow": None}, [635, 532, 473, 594]),
    ],
)
def test_gpr_channels_and_an_unknown_pixel_size(tmp_path, lasers, labels):
    table = gpr(tmp_path / "a.gpr", lasers, pixel_size=None)
    records = read_records(table.preamble)
    assert records["wavelengths"] == "\t".join(map(str, labels))
    assert all(table.find(f"F{label} Mean") for label in labels)
    assert "assumed" in records["comment"]
    assert table.numbers("Y")[0] == 15


def test_limma_reads_the_gpr(tmp_path):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    gpr(tmp_path / "a.gpr", {"red": 633, "green": 543})
    script = """
        if (!requireNamespace("limma", quietly = TRUE)) quit(status = 77)
        options(warn = 2)
        RG <- limma::read.maimages("a.gpr", source = "genepix", wt.fun = limma::wtflags(0, -99))
        read <- data.frame(RG$genes$Name, RG$R, RG$G, RG$Rb, RG$weights)
        write.csv(read, "read.csv", row.names = FALSE, na = "")
    """
    (tmp_path / "read.R").write_text(script)
    done = subprocess.run(["Rscript", "read.R"], cwd=tmp_path, capture_output=True, text=True)
    if done.returncode == 77:
        pytest.skip("limma is not installed")
    assert done.returncode == 0, done.stderr
    names, red, green, background, weights = pl.read_csv(tmp_path / "read.csv")
    assert names.to_list() == NAMES
    assert red.to_list() == [510.5, 60.5, 110.5, 310.5, 310.5, None]
    assert (green[0], background[0]) == (210.5, 100)
    assert weights.to_list() == [1, 1, 1, 0, 1, 0]


def test_a_one_channel_table_comes_back_as_numbers_in_order(tmp_path):
    path = tmp_path / "normalized.tsv"
    path.write_text("block;row;column;id;log2_signal_se\n2;1;1;c;NA\n1;2;1;b;0,5\n1;1;2;a;1\n")
    assert read_spots(path)["log2_signal_se"].to_list() == [1, 0.5, None]
