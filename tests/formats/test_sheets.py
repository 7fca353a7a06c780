import pytest

from spotwise.errors import InputError
from spotwise.formats.sheets.corrections import corrected_slides, read_corrections
from spotwise.formats.sheets.samples import excluded_slides, read_samples
from spotwise.model import Correction, Slide


@pytest.fixture
def saved(tmp_path):
    for name in ("a.tif", "b #2.tif", "c.gpr.gz"):
        (tmp_path / name).touch()

    def saved(text):
        (tmp_path / "sheet").write_text(text)
        return tmp_path / "sheet"

    return saved


def test_a_sheet_with_single_files_and_pairs(saved, tmp_path):
    sheet = saved(
        "Slide,File,File Red,File Green,Cy3,Cy5\n"
        "001,,a.tif,b #2.tif,pool,t0\n# gone,x.tif\n,c.gpr.gz"
    )
    assert read_samples(sheet, tmp_path) == (
        Slide("001", (tmp_path / "a.tif", tmp_path / "b #2.tif"), ("red", "green"), "pool", "t0"),
        Slide("c", (tmp_path / "c.gpr.gz",), None, None, None),
    )


def test_limma_targets(saved, tmp_path):
    sheet = saved("array\tCy5\tCy3\tFileName\n1352\tko # 2\tw\u00a0t\ta.tif\n")
    (slide,) = read_samples(sheet, tmp_path)
    assert slide == Slide("a", (tmp_path / "a.tif",), None, "w t", "ko # 2")


@pytest.mark.parametrize(
    ("out", "kept"), [("yes", "no"), ("TRUE", "False"), ("1", "0"), ("X", ""), (" Yes ", "N")]
)
def test_excluded_slides_take_no_part_and_need_no_file(saved, tmp_path, out, kept):
    sheet = saved(
        f"slide,file,cy3,Exclude\n,lost/gone.tif,Pool,{out}\n,a.tif,pool,{kept}\nbroken,,,{out}\n"
    )
    assert read_samples(sheet, tmp_path) == (Slide("a", (tmp_path / "a.tif",), None, "pool", None),)
    assert excluded_slides(sheet) == ("gone", "broken")
    assert excluded_slides(saved("file\na.tif\n")) == ()


@pytest.mark.parametrize("name", ["a b", "it's", '5" slide', "$(touch x)", "{a b}", "a..b", "-x"])
def test_slide_names_stay_text(saved, tmp_path, name):
    assert read_samples(saved(f"slide\tfile\n{name}\ta.tif\n"), tmp_path)[0].name == name


def test_arrays_share_a_file(saved, tmp_path):
    slides = read_samples(saved("file\tarray\na.tif\t1\na.tif\t2\n"), tmp_path)
    assert [(slide.name, slide.array) for slide in slides] == [("a-1", 1), ("a-2", 2)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("slide,file\n../x,a.tif", "line 2.*cannot name a folder"),
        ("slide,file\n..,a.tif", "line 2.*cannot name a folder"),
        ("slide,file\nx,a.tif\nX,c.gpr.gz", "line 3.*name `X` is already used on line 2"),
        ("slide,file\nx,a.tif\ny,./a.tif", "line 3.*`a.tif` is already used on line 2"),
        ("file_red,file_green\na.tif,a.tif", "line 2.*already used"),
        ("slide,file\n\nx,z.tif", "line 3: there is no file `z.tif`"),
        ("slide,file\nx,", "line 2: give either"),
        ("file_red,cy3,cy5\na.tif,p,q", "line 2.*needs `file_red` and `file_green`"),
        ("slide,file\n#1,a.tif", "line 2.*may be a comment"),
        ("file,cy3\na.tif,pool\nc.gpr.gz,Pool", "line 3.*differ only in letter case"),
        ("slide,file", "no slides"),
        ("slide,file\n/tmp/x,a.tif", "line 2.*cannot name a folder"),
        ("slide,file\n..\\x,a.tif", "line 2.*cannot name a folder"),
        ("file,exclude\na.tif,\nz.tif,maybe", "line 3: `maybe` in column `exclude` is neither"),
        ("file,exclude\na.tif,yes", "every slide is excluded"),
        ("file,exclude\ny.tif,yes\nz.tif,no", "line 3: there is no file `z.tif`"),
        ("slide,file,exclude\nx,z.tif,yes\nx,a.tif,", "line 3.*already used on line 2"),
    ],
)
def test_sheet_errors(saved, tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_samples(saved(text), tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "# fixes, by eye\nslide\taction\tblock\trow\tcolumn\tx\ty\n"
        "s 1\tPin\t3\t\t\t10.5\t20 # a row off\ns2\treject\t1\t2\n",
        "slide action block row column x    y\n"
        '"s 1" pin    3     -   -      10.5 20\ns2 reject 1 2',
    ],
)
def test_corrections(saved, text):
    path = saved(text)
    assert corrected_slides(path) == ("s 1", "s2")
    assert read_corrections(path, "s 1") == (Correction("pin", 3, x=10.5, y=20),)
    assert read_corrections(path, "s2") == (Correction("reject", 1, row=2),)
    assert read_corrections(path, "s3") == ()
    with pytest.raises(InputError, match="--slide"):
        read_corrections(path, None)


def test_corrections_for_one_slide_need_no_name_but_a_project_does(saved):
    path = saved("action,block\nreject,4\n")
    assert read_corrections(path, None) == (Correction("reject", 4),)
    with pytest.raises(InputError, match="no `slide` column"):
        corrected_slides(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("action,block\nmove,1", "line 2.*not pin or reject"),
        ("action,block,x\npin,1,5", "line 2.*needs x and y"),
        ("action,block,x\nreject,1,5", "line 2.*no x or y"),
        ("action,block,rows\nreject,1,5", "`rows` is not one of the columns"),
        ("action,block,x,y\npin,1,5,5\npin,1,6,6", "line 3.*already pinned on line 2"),
        ("slide,action,block\n,reject,1", "line 2.*which slide"),
    ],
)
def test_correction_errors(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_corrections(saved(text), None)


@pytest.mark.parametrize("titles", ["green,red", "Cy3 RNA,Cy5 RNA", "cy3,SourceCy5"])
def test_samples_under_other_titles_are_not_passed_over(tmp_path, titles):
    (tmp_path / "a.tif").touch()
    sheet = tmp_path / "samples.csv"
    sheet.write_text(f"file,{titles}\na.tif,pool,a\n")
    with pytest.raises(InputError, match="none titled `cy"):
        read_samples(sheet, tmp_path)
    sheet.write_text("file,cy3,cy5,Cy3 gain,ordered\na.tif,pool,a,600,yes\n")
    assert read_samples(sheet, tmp_path)[0].cy3 == "pool"
