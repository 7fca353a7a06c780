import gzip
import random
import re
import shutil
import subprocess

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spotwise.cli import main
from spotwise.formats.results.spots import read_spots
from spotwise.formats.sheets.samples import read_samples

GPR = """ATF\t1.0
3\t10
"PixelSize=10"
"ImageOrigin=100, 200"
"Wavelengths=532\t635"
Block\tColumn\tRow\tID\tX\tF1 Median\tB1 Median\tF2 Median\tB2 Median\tLog Ratio\tFlags
1\t2\t1\t00002\t350\t50\t60\t30\t20\tError\t-50
1\t1\t1\t00001\t150\t110\t10\t420\t20\t-2\t0
1\t3\t1\t00003\t550\t210\t10\t120\t20\t1\t-100
"""
SCANALYZE = (
    "HEADER\tGRID\tROW\tCOL\tCH1I\tCH1B\tCH2I\tCH2B\tFLAG\nSPOT\t1\t1\t1\t30\t10\t90\t10\t0\n"
)


def saved(folder, text, name="slide.txt"):
    (folder / name).write_text(text)
    return folder / name


def imported(folder, *arguments):
    main(["import", *map(str, arguments), "-o", str(folder / "spots.tsv")])
    return read_spots(folder / "spots.tsv")


def test_a_green_over_red_gpr(tmp_path):
    spots = imported(tmp_path, saved(tmp_path, GPR))
    assert spots.select("id", "x", "red", "green", "log2_ratio", "flags", "weight").rows() == [
        ("00001", 5, 400, 100, 2, "", 1),
        ("00002", 25, 10, -10, None, "not_found", 1),
        ("00003", 45, 100, 200, -1, "rejected", 0),
    ]


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (GPR, ["--dyes", "red,green"], "F1 is green, not red"),
        (GPR[:-6], [], "line 9.*cut short"),
        (GPR.replace("532\t635", "n/a\tn/a"), [], "which of F1, F2 is red"),
        (GPR.replace("532\t635", "532\t488"), [], "no pair of channels"),
        (GPR.replace("420", "1.420"), [], "thousands separator"),
        (SCANALYZE, [], "which of CH1, CH2 is red"),
        ("a\tb\n1\t2\n", [], "name its columns"),
    ],
)
def test_doubtful_tables_are_refused(tmp_path, text, flags, message):
    with pytest.raises(SystemExit, match=message):
        imported(tmp_path, saved(tmp_path, text), *flags)


def test_scanalyze_dyes_follow_the_images_or_the_setting(tmp_path):
    remarks = "REMARK\tCH1 IMAGE\ts_Cy5\nREMARK\tCH2 IMAGE\ts_Cy3\n"
    assert imported(tmp_path, saved(tmp_path, SCANALYZE + remarks))["log2_ratio"][0] == -2
    spots = imported(tmp_path, saved(tmp_path, SCANALYZE), "--dyes", "Cy3,Cy5")
    assert spots["log2_ratio"][0] == 2


@pytest.mark.parametrize(("columns", "message"), [(2, "is not in"), (4, "lacks 1 spots")])
def test_a_layout_of_another_shape_is_refused(tmp_path, columns, message):
    rows = "".join(f"1,1,{n + 1},g{n}\n" for n in range(columns))
    layout = saved(tmp_path, "Block,Row,Column,ID\n" + rows, "layout.csv")
    with pytest.raises(SystemExit, match=message):
        imported(tmp_path, saved(tmp_path, GPR), "--layout", layout)


@given(st.permutations(range(1, 6)), st.permutations(range(1, 6)))
def test_named_columns_join_on_the_key_in_any_order(tmp_path_factory, order, listed):
    folder = tmp_path_factory.mktemp("named")
    table = saved(folder, "n,s.R,s.G\n" + "".join(f"{n},{2**n},1\n" for n in order))
    layout = saved(folder, "n,id\n" + "".join(f"{n},g({n})\n" for n in listed), "layout.csv")
    flags = ["--red={slide}.R", "--green={slide}.G", "--slide=s", "--key=n", "--controls=*(2)"]
    spots = imported(folder, table, "--layout", layout, *flags)
    assert spots.select("id", "log2_ratio", "kind").rows() == [
        (f"g({n})", n, "control" if n == 2 else "gene") for n in range(1, 6)
    ]


@pytest.mark.real_data
def test_every_layout_and_spot_table_converts_whole(data, tmp_path):
    patterns = ("gal/*", "gpr/*", "other/*.cy?", "other/*.dat", "other/*.txt")
    files = [file for pattern in patterns for file in (data / "formats").glob(pattern)]
    assert len(files) >= 19
    for file in files:
        raw = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        if b"FEATURES" in raw:
            raw = raw.partition(b"FEATURES")[2]
        rows = re.findall(rb"[\r\n](?:SPOT|DATA|\tA|-?\d+)\t *\d+\t *\d+\t", raw)
        main(["convert", str(file), "-o", str(tmp_path / "plain.tsv")])
        plain = pl.read_csv(tmp_path / "plain.tsv", separator="\t", infer_schema=False)
        assert len(plain) == len(rows), file


@pytest.mark.real_data
@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R with limma")
@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("genepix.median", ["formats/gpr/caarray_4_0_1_x.gpr"]),
        ("agilent", ["formats/other/GSM361301.agilent.txt"]),
        ("spot", ["experiments/swirl/swirl.1.spot.gz"]),
        ("imagene", ["formats/other/imagene234.cy3", "formats/other/imagene234.cy5"]),
    ],
)
def test_values_are_those_that_limma_reads(data, tmp_path, source, names):
    files = [data / name for name in names]
    script = (
        "a <- commandArgs(TRUE); f <- if (length(a) > 2) t(a[-1]) else a[2];"
        "x <- limma::read.maimages(f, a[1], verbose=FALSE);"
        "write(t(cbind(x$R - x$Rb, x$G - x$Gb, x$Rb, x$Gb)), '', 4)"
    )
    command = ["Rscript", "-e", script, source, *files]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    spots = imported(tmp_path, *files[::-1])
    ours = spots.select("red", "green", "red_background", "green_background").to_numpy()
    np.testing.assert_allclose(ours, np.loadtxt(lines), rtol=2e-6, atol=1e-6)


@pytest.mark.real_data
def test_swirl_as_it_is_and_shuffled(data, tmp_path):
    folder = data / "experiments" / "swirl"
    slide = read_samples(folder / "SwirlSample.txt", tmp_path)[1]
    assert (slide.name, slide.cy3, slide.cy5) == ("swirl.2", "wild type", "swirl")
    spots = imported(tmp_path, *slide.files, "--layout", folder / "fish.gal")
    assert spots["name"][3720] == "BMP2"
    titles, *rows = gzip.decompress(slide.files[0].read_bytes()).decode().splitlines()
    random.Random(0).shuffle(rows)
    shuffled = saved(tmp_path, "\n".join([titles, *rows]))
    assert imported(tmp_path, shuffled, "--layout", folder / "fish.gal").equals(spots)
