from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from spotwise.formats.scan import _open


def count_pixels(paths: Sequence[Path]) -> int:
    """Over all channels, from the headers alone."""
    with ExitStack() as files:
        pages = [page for path in paths for page in _open(path, files)]
    return sum(page.shape[0] * page.shape[1] * page.samples for page in pages)
