import pytest

from spotwise.errors import InputError
from spotwise.formats.layouts.gal import read_gal, write_gal
from spotwise.model import Block, BlockGeometry

RECORDS = (
    'ATF\t1.0\n3\t5\n"BlockType=3"\n'
    '"Block1= 500, 600, 100, 3, 180, 2, 170.5"\nBlock2 = 5000, 600, 100, 3, 180, 2, 170.5\t\t\n'
)
TITLES = "Block\tColumn\tRow\tName\tID\n"
ROWS = '1\t3\t1\t=a, "b"\t00001\n2\t1\t2\tMarker\tm\n2\t2\t2\t\t\n'


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "a.gal").write_text(text)
        return read_gal(tmp_path / "a.gal")

    return read


def test_a_layout_reads_and_survives_writing(read, tmp_path):
    first = read(RECORDS + TITLES + ROWS)
    write_gal(first, tmp_path / "b.gal")
    for layout in (first, read_gal(tmp_path / "b.gal")):
        assert layout.staggered
        assert layout.blocks[1] == Block(2, 2, 3, BlockGeometry(5000, 600, 180, 170.5, 100))
        assert layout.spots.rows() == [
            (1, 1, 3, "00001", '=a, "b"', "gene"),
            (2, 2, 1, "m", "Marker", "control"),
            (2, 2, 2, "", "", "empty"),
        ]


@pytest.mark.parametrize("change", [("5000", "500"), ("Block2", "Other"), ("180", "0")])
def test_geometry_is_for_all_blocks_or_none(read, change):
    layout = read(RECORDS.replace(*change) + TITLES + ROWS)
    assert [block.geometry for block in layout.blocks] == [None, None]


KINDS = {
    "gene": "SSC1|PBS2|empty spiracles|blanks|Spike|Spike S1|anchor|CTRL|Watermelon virus|na"
    "|cell division control protein 2|A kinase anchor protein|marker of proliferation Ki-67",
    "empty": "EMPTY|EmptyWell|Empty, Spot Not Printed|blank_12|3XSSC|50% DMSO|Print buffer|H2O",
    "control": "control|Neg. control 2|Cy3_Anchor-spot|Landmark|spike_1|Spike-in A|empty vector",
}


@pytest.mark.parametrize("kind", KINDS)
def test_kinds(read, kind):
    names = ["ACT1", *KINDS[kind].split("|")]
    rows = "".join(f"1\t1\t{row}\t{name}\tx{row}\n" for row, name in enumerate(names, 1))
    spots = read(TITLES + rows).spots[1:]
    assert spots.filter(spots["kind"] != kind)["name"].to_list() == []


def test_control_type(read):
    rows = "1,1,1,a,false\n1,1,2,b,pos\n1,1,3,c,-1\n1,1,4,d,0\n"
    spots = read("Block,Row,Column,ID,ControlType\n" + rows).spots
    assert spots["kind"].to_list() == ["gene", "control", "control", "gene"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TITLES + ROWS + ROWS, "line 5: block 1, row 1, column 3 is already on line 2"),
        (TITLES + "1\t0\t1\ta\ta\n", "line 2.*below 1"),
        (TITLES + "1\t1.5\t1\ta\ta\n", "line 2.*not a whole number"),
        (TITLES + "1\t\t1\ta\ta\n", "line 2: an empty cell"),
        (TITLES + "1\t99999\t99999\ta\ta\n", "past the limit"),
        (RECORDS + TITLES + "1\t1\t3\ta\ta\n", "line 7.*outside block 1"),
        (TITLES, "no spots"),
    ],
)
def test_errors(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("pattern", "blocks", "spots", "empty", "has_geometry"),
    [
        ("caarray_2K*", 4, 1936, 44, True),
        ("caarray_Joe*", 16, 6528, 176, False),
        ("daagbio*", 16, 3072, 1, True),
        ("flutype*", 1, 250, 86, False),
        ("fordyce*", 32, 22400, 516, True),
        ("glygen*", 16, 5440, 192, True),
        ("schafferer*", 48, 22560, 0, True),
    ],
)
def test_real_files(data, pattern, blocks, spots, empty, has_geometry):
    layout = read_gal(next((data / "formats" / "gal").glob(pattern)))
    assert (len(layout.blocks), len(layout.spots)) == (blocks, spots)
    assert (layout.spots["kind"] == "empty").sum() == empty
    assert (layout.blocks[0].geometry is not None) == has_geometry
