import shutil

from spotwise.settings.image import ScanSettings
from spotwise.steps.slide import shared_picture


def test_a_picture_is_shared_only_while_its_file_and_settings_are_the_same(checkout, tmp_path):
    scans = [shutil.copy(checkout / "sample_data/scans/t000.tif", tmp_path / "scan.tif")]
    first = shared_picture(scans, None)
    assert shared_picture(scans, None) is first
    shutil.copy(checkout / "sample_data/scans/t015.tif", scans[0])
    replaced = shared_picture(scans, None)
    assert replaced is not first
    assert shared_picture(scans, ScanSettings(saturation=60000), keep=False) is not replaced
