"""Damage and slips of typing that would otherwise be read as other values."""

import struct
import zipfile

import numpy as np
import pytest
import tifffile

from spotwise.errors import InputError
from spotwise.formats.scans.scan import read_scan
from spotwise.formats.sheets.corrections import read_corrections
from spotwise.formats.text.table import read_table

PIXELS = np.random.default_rng(0).normal(900, 60, (48, 40)).astype("u2")


def test_a_workbook_whose_checksum_fails_is_refused(tmp_path):
    path = tmp_path / "a.xlsx"
    cell = '<c r="A1"><v>{}</v></c>'
    parts = {
        "_rels/.rels": '<Relationships><Relationship Id="w" Target="xl/workbook.xml" Type="http://'
        'schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/>'
        "</Relationships>",
        "xl/workbook.xml": '<workbook xmlns:r="r"><sheets><sheet name="a" sheetId="1" r:id="s"/>'
        "</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": '<Relationships><Relationship Id="s" Type="http://schemas.'
        'openxmlformats.org/officeDocument/2006/relationships/worksheet" '
        'Target="worksheets/sheet1.xml"/></Relationships>',
        "xl/worksheets/sheet1.xml": f'<worksheet><sheetData><row r="1">{cell.format(1234)}</row>'
        "</sheetData></worksheet>",
    }
    with zipfile.ZipFile(path, "w") as book:
        for name, text in parts.items():
            book.writestr(name, text)
    assert read_table(path).titles == ("1234",)
    path.write_bytes(path.read_bytes().replace(b">1234<", b">9234<"))
    with pytest.raises(InputError, match="checksum fails"):
        read_table(path)


def with_tag(path, name, form, value):
    with tifffile.TiffFile(path) as file:
        at = file.pages[0].tags[name].valueoffset
    raw = bytearray(path.read_bytes())
    struct.pack_into(form, raw, at, value)
    path.write_bytes(raw)


@pytest.mark.parametrize("order", "<>")
def test_pixels_may_start_at_an_odd_byte_but_not_one_byte_out(tmp_path, order):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, PIXELS, byteorder=order)
    start = path.stat().st_size + 3
    path.write_bytes(path.read_bytes() + bytes(3) + PIXELS.astype(f"{order}u2").tobytes())
    with_tag(path, "StripOffsets", f"{order}I", start)
    assert np.array_equal(read_scan([path]).channels[0].pixels, PIXELS)
    with_tag(path, "StripOffsets", f"{order}I", start - 3 - PIXELS.nbytes + 1)
    with pytest.raises(InputError, match="do not start where it says"):
        read_scan([path])


@pytest.mark.parametrize("stored", [1, 5, 8, 32773])
def test_a_wrong_compression_is_refused(tmp_path, stored):
    for claimed in {1, 2, 3, 4, 5, 7, 8, 32773} - {stored}:
        tifffile.imwrite(tmp_path / "a.tif", PIXELS, compression=stored)
        with_tag(tmp_path / "a.tif", "Compression", "<H", claimed)
        with pytest.raises(InputError):
            read_scan([tmp_path / "a.tif"])


def test_a_pin_that_could_be_thousands_is_refused(tmp_path):
    path = tmp_path / "corrections.tsv"
    for y in ("1.630", "1,630", "12.400"):
        path.write_text(f"action;block;x;y\npin;1;412;{y}\n")
        with pytest.raises(InputError, match=r"line 2.*decimal or thousands"):
            read_corrections(path, None)
    path.write_text("action;block;x;y\npin;1;412.125;16.3\n")
    assert [(fix.x, fix.y) for fix in read_corrections(path, None)] == [(412.125, 16.3)]
