"""Read slides or a table of ratios as profiles along a genome."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from spotwise.assays.genome.files import loci_in_names, read_placed_ratios, read_probe_loci
from spotwise.assays.genome.profiles import LOCUS, Profile, locate, make_profile, orient
from spotwise.assays.genome.settings import Unit
from spotwise.errors import InputError
from spotwise.expression.normalize import normalize_slide
from spotwise.formats.matrices.matrix import read_matrix
from spotwise.formats.spot_tables.foreign import program_of
from spotwise.formats.text.encoding import read_text
from spotwise.model import Slide
from spotwise.settings.expression import NormalizeSettings
from spotwise.settings.tables import MatrixSettings
from spotwise.steps.matrix import scale_values
from spotwise.steps.measured import read_used

log = logging.getLogger(__name__)

_OWN_SLIDE = rb"(?i)\bblock\W+row\W+column\W+id\b"
_MAX_LEVEL = 3
"""A median log2 value beyond this is a signal's, not a ratio's."""


def read_profiles(
    sheet: Sequence[Slide],
    reference: str | None,
    positions: Sequence[Path],
    unit: Unit,
    values: MatrixSettings,
    *,
    normalized: bool,
    verdicts: Path | None = None,
) -> list[Profile]:
    """Each entry's file is a slide; or the only one is a table with a column a sample."""
    listed = [read_probe_loci(path, unit) for path in positions]
    loci = pl.concat(listed, how="diagonal") if listed else None
    first = sheet[0]
    for slide in sheet:
        text = read_text(slide.files[0])
        if not (re.search(_OWN_SLIDE, text[:2000]) or program_of(text)):
            if len(sheet) > 1 or first.cy3 or first.cy5 or reference or verdicts:
                problem = "this is no slide; give a table of ratios alone, with no samples named"
                raise InputError(slide.files[0], problem)
            return _columns(first.files[0], text, loci, unit, values)
    oriented = dict(zip(sheet, orient(sheet, reference), strict=True))
    profiles = []
    for slide, measured in zip(*read_used(sheet, verdicts, "genome"), strict=True):
        path, own = slide.files[0], loci
        if own is None and not re.search(_OWN_SLIDE, read_text(path)[:2000]):
            own = read_probe_loci(path, unit)
        spots, (sample, sign) = _normalized(path, measured), oriented[slide]
        usable = spots.filter(pl.col("kind") == "gene", pl.col("weight") > 0)
        ratio = pl.col("M" if normalized or "M_raw" not in spots else "M_raw")
        placed = _placed(path, usable, own).with_columns(log2_ratio=sign * ratio)
        profiles.append(make_profile(slide.name, sample, placed))
    return profiles


def _normalized(path: Path, spots: pl.DataFrame) -> pl.DataFrame:
    if "M" in spots:
        return spots
    if "red" not in spots or "green" not in spots:
        raise InputError(
            path,
            "has one channel, and this assay needs two; if each dye has a file, "
            "join them with `spotwise import`",
        )
    return normalize_slide(spots, NormalizeSettings(within="median"))


def _columns(
    path: Path, text: bytes, loci: pl.DataFrame | None, unit: Unit, values: MatrixSettings
) -> list[Profile]:
    if table := read_placed_ratios(path, text, unit):
        spots, ratios = table
        spots = spots if loci is None else _placed(path, spots.drop(LOCUS), loci)
    else:
        matrix = read_matrix(path, platform=values.platform)
        spots, ratios = _placed(path, matrix.select(id="gene"), loci), matrix.drop("gene")
    if values.scale == "auto":
        _refuse_unsigned(path, ratios)
    scaled = scale_values(ratios, text, path, values)
    log.info("%s", scaled.decision)
    ratios = scaled.matrix
    for column in ratios:
        if column.count() and abs(np.nanmedian(column.to_numpy())) > _MAX_LEVEL:
            raise InputError(
                path, f"`{column.name}` holds no ratios; give log2 of sample over reference"
            )
    return [make_profile(c.name, c.name, spots.with_columns(log2_ratio=c)) for c in ratios]


def _refuse_unsigned(path: Path, ratios: pl.DataFrame) -> None:
    """Along a genome, log ratios fall on both sides of 0."""
    below = ratios.select((pl.all() < 0).mean()).row(0, named=True)
    unsigned = [title for title, share in below.items() if share == 0]
    if unsigned and any(share and share > 0.05 for share in below.values()):
        raise InputError(
            path,
            f"`{unsigned[0]}` does not hold log2 ratios, as other columns do; remove any column "
            "that is not a sample, or set `scale` (--scale)",
        )


def _placed(path: Path, spots: pl.DataFrame, loci: pl.DataFrame | None) -> pl.DataFrame:
    if loci is None:
        named = (loci_in_names(spots[key]) for key in ("name", "id") if key in spots)
        placed = spots.hstack(max(named, key=lambda found: found["start"].count()))
        if not placed["start"].count():
            raise InputError(
                path, "nothing says where its probes lie; give `positions` (--positions FILE)"
            )
    else:
        placed = locate(spots, loci)
    if lost := placed["start"].null_count():
        say = log.warning if lost > len(placed) / 5 else log.info
        say(
            "%s: %d of %d probes have no single position, and are left out", path, lost, len(placed)
        )
    return placed
