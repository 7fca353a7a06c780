import numpy as np
import polars as pl
import pytest

from spotwise.expression.check.verdicts import decide, examine_slides
from spotwise.model import Slide


class Print:
    """Spot tables of one simulated print, as if measured by spotwise."""

    def __init__(self, seed=0, arrangement=(3, 2), rows=12, columns=12, empty=0):
        self.random = np.random.default_rng(seed)
        self.arrangement, self.shape = arrangement, (arrangement[0] * arrangement[1], rows, columns)
        self.abundance = self.random.lognormal(7, 1, self.shape)
        self.empty = np.zeros(self.shape, bool)
        self.empty[:, -1, columns - empty :] = True
        self.abundance[self.empty] = 0

    def scan(self, noise=0.25):
        """(4, blocks, rows, columns): red, green and their backgrounds."""
        spotted = self.abundance * self.random.lognormal(0, noise, self.shape)
        dyes = spotted * self.random.lognormal(0, noise / 2, (2, *self.shape))
        dyes += self.random.normal(0, 20, dyes.shape)
        return np.concatenate([dyes, self.random.normal(300, 10, dyes.shape)])

    def turned(self, scan, turn, mirror):
        """As it is gridded after `turn` and `mirror`."""
        count, rows, columns = self.shape
        slide = scan.reshape(4, *self.arrangement, rows, columns).swapaxes(2, 3)
        picture = np.rot90(slide.reshape(4, self.arrangement[0] * rows, -1), -turn // 90, (1, 2))
        picture = picture[..., ::-1] if mirror else picture
        return picture.reshape(slide.shape).swapaxes(2, 3).reshape(4, count, rows, columns)

    def table(self, scan=None, flags=""):
        scan = self.scan() if scan is None else scan
        block, row, column = np.indices(self.shape).reshape(3, -1) + 1
        names = ("red", "green", "red_background", "green_background")
        empty = pl.Series(self.empty.ravel())
        return pl.DataFrame({"block": block, "row": row, "column": column}).with_columns(
            id=pl.concat_str("block", "row", "column", separator="-"),
            name=pl.lit(""),
            kind=pl.when(empty).then(pl.lit("empty")).otherwise(pl.lit("gene")),
            x=pl.col("column") * 10.0,
            y=pl.col("row") * 10.0 + pl.col("block") * 1000,
            **{name: values.ravel() for name, values in zip(names, scan, strict=True)},
            red_se=20.0,
            green_se=20.0,
            flags=pl.when(empty).then(pl.lit("empty")).otherwise(pl.lit(flags)),
            weight=pl.when(empty | bool(flags)).then(0.0).otherwise(1.0),
        )


@pytest.fixture(scope="session")
def new_print():
    return Print


@pytest.fixture(scope="session")
def check():
    def check(tables, grids=None, expected=None, **own):
        """Slides are named s0, s1 and so on. `own` has the sheet's cells of some."""
        names = [f"s{n}" for n in range(len(tables))]
        cells = {"cy3": None, "cy5": None}
        slides = [Slide(name, (), None, **cells | own.get(name, {})) for name in names]
        return decide(slides, examine_slides(slides, tables, grids, expected))

    return check
