import polars as pl
import pytest

from spotwise.assays.genome.files import read_genes, read_placed_ratios, read_probe_loci
from spotwise.assays.genome.tracks import bedgraph_name, write_bed, write_bedgraph, write_seg
from spotwise.errors import InputError


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.txt"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("id,chromosome,start,end\np,chr1,2000001,2000060\n", "a.csv"),
        ('Clone;Chr;End;Start\np;chr1;"2,000,060";"2,000,001"\n', "a.csv"),
        ("PROBE_ID\tSEQ_ID\tCHROMOSOME\tPOSITION\tLENGTH\np\ts\tchr1\t2000001\t60\n", "a.pos"),
        ("track name=x\nchr1\t2000000\t2000060\tp\n", "a.bed"),
        ("chr1 2000000 2000060 p 0 +\n", "a.bed"),
        ("#chrom\tchromStart\tchromEnd\tname\nchr1\t2000000\t2000060\tp\n", "a.txt"),
        ("ProbeName\tGeneName\tSystematicName\np\tTP53\tchr1:002000001-002000060\n", "a.txt"),
    ],
)
def test_every_form_gives_the_same_sixty_bases(saved, text, name):
    assert read_probe_loci(saved(text, name), "auto").rows() == [
        ("chr1", 2_000_001, 2_000_060, "p")
    ]


@pytest.mark.parametrize(
    ("title", "cell", "unit", "start"),
    [
        ("position", "35.2297", "auto", 35_229_700),
        ("position", "3500.5", "auto", 3500),
        ("Position (kb)", "35", "auto", 35_000),
        ("position", "35", "mb", 35_000_000),
        ("position", "0", "auto", 1),
    ],
)
def test_units(saved, title, cell, unit, start):
    path = saved(f"id\tchr\t{title}\np\t1\t{cell}\nq\t0\t1\nr\t2\tNA\n")
    assert read_probe_loci(path, unit)["start"].to_list() == [start, None, None]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id\tchr\tposition\np\t1\t5\nq\t1\t-5\n", "line 3: `-5.0` .* is no position"),
        ("id;chr;position\np;1;468\nq;1;65.000\n", "line 3: .* thousands separator"),
        ("chr\tposition\n1\t5\n", "no column names the probes"),
        ("id\tchr\tband\np\t1\tq21\n", "nothing says where"),
    ],
)
def test_bad_positions_are_named(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_probe_loci(saved(text), "auto")


def test_a_probe_with_an_end_but_no_start_has_no_place(saved):
    loci = read_probe_loci(saved("id,chr,start,end\np,1,,60\nq,1,5,\n"), "bp")
    assert loci.select("start", "end").rows() == [(None, None), (5, 5)]


def test_a_long_table_gives_a_column_a_sample(saved):
    path = saved("sample,order,chr,pos,ratio\na,1,1,5,0.5\na,2,1,9,0.6\nb,1,1,5,-0.5\n")
    loci, values = read_placed_ratios(path, path.read_bytes(), "bp")
    assert loci["start"].to_list() == [5, 9]
    assert values.to_dict(as_series=False) == {"a": [0.5, 0.6], "b": [-0.5, None]}


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("gene,chromosome,start,end,strand\nG,chr1,101,200,-\n", "a.csv"),
        ("gene,chromosome,start,end\nG,chr1,200,101\n", "a.csv"),
        ("chr1\t100\t200\tG\t0\t-\t100\t200\t0\t1\t100,\t0,\n", "a.bed"),
        (
            "##gff-version 3\nchr1\t.\tgene\t101\t200\t.\t-\t.\tID=g1;Name=G\n"
            "chr1\t.\texon\t150\t200\t.\t-\t.\tName=E\n##FASTA\n>chr1\nACGT\n",
            "a.gff",
        ),
        ('chr1\tx\ttranscript\t101\t200\t.\t-\t.\tgene_id "g1"; gene_name "G";\n', "a.gtf"),
    ],
)
def test_every_form_gives_the_same_gene(saved, text, name):
    assert read_genes(saved(text, name)).rows() == [("chr1", 101, 200, "G", True)]


def test_seg_counts_from_one_and_bed_from_zero(tmp_path):
    rows = [("my sample", "chr1", 1, 100, 5, 0.5), ("=x", "chr1", 51, 150, 3, -2.0)]
    names = ["sample", "chromosome", "start", "end", "probes", "log2_ratio"]
    frame, path = pl.DataFrame(rows, names, orient="row"), tmp_path / "out"
    write_seg(frame, path)
    assert path.read_text().splitlines() == [
        "ID\tchrom\tloc.start\tloc.end\tnum.mark\tseg.mean",
        "my_sample\tchr1\t1\t100\t5\t0.5",
        "'=x\tchr1\t51\t150\t3\t-2.0",
    ]
    write_bed(frame, path, pl.col("sample"), 1000 * pl.col("log2_ratio").abs())
    assert path.read_text() == "chr1\t0\t100\tmy_sample\t500\nchr1\t50\t150\t'=x\t1000\n"
    write_bedgraph(frame, path, "log2_ratio")
    assert path.read_text() == "track type=bedGraph\nchr1\t0\t50\t0.5\nchr1\t50\t150\t-2.0\n"


def test_a_track_stays_in_its_folder():
    assert bedgraph_name("../a b") == "%2E.%2Fa%20b.bedGraph"


def test_samples_that_share_no_probes_pass_the_limit(saved):
    path = saved("sample,chr,position,ratio\n" + "".join(f"s{n},1,{n},0.5\n" for n in range(5000)))
    with pytest.raises(InputError, match="past the limit"):
        read_placed_ratios(path, path.read_bytes(), "bp")
