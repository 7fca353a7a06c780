"""`spotwise copy-number`."""

import logging
from pathlib import Path
from typing import Annotated

import polars as pl
from cyclopts import Parameter

from spotwise.assays.copy_number.calls import call_copy_numbers
from spotwise.assays.copy_number.settings import CopyNumberSettings
from spotwise.assays.genome.tracks import write_bed, write_seg
from spotwise.formats.text.output import refuse_overwrite, write_tsv
from spotwise.settings.tables import MatrixSettings
from spotwise.steps.genome import read_profiles
from spotwise.steps.measured import slide_names
from spotwise.steps.sheet import Names, VerdictsFile, slides_from_flags

log = logging.getLogger(__name__)

_FILES = ("segments.tsv", "segments.seg", "changes.bed", "probes.tsv")


def copy_number(
    tables: list[Path],
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    positions: Annotated[list[Path] | None, Parameter(negative=())] = None,
    slides: Names = None,
    cy3: Names = None,
    cy5: Names = None,
    reference: str | None = None,
    verdicts: VerdictsFile = None,
    keep_normalization: Annotated[bool, Parameter(negative=())] = False,
    settings: Annotated[CopyNumberSettings | None, Parameter(name="*")] = None,
    values: Annotated[MatrixSettings | None, Parameter(name="*")] = None,
) -> None:
    """Find gains and losses along the genome in array CGH ratios.

    Example: `spotwise copy-number tumour.gpr --cy3 tumour --cy5 normal --positions clones.tsv
    -o copy_number`

    Parameters
    ----------
    tables
        Two-channel spot tables, one a slide; or one table of ratios with a column a sample.
    output
        The folder for segments.tsv, segments.seg, changes.bed and probes.tsv.
    positions
        A table of `id` (or `block`, `row` and `column`), `chromosome` and `position`, a NimbleGen
        pos file or a BED file. Repeat it for a set of designs. It is not needed where the tables
        give positions themselves.
    slides
        A slide's name. Repeat it for each table, in order. By default, the file's name.
    cy3
        The sample in green. Repeat it for each table, in order. By default, the reference.
    cy5
        The sample in red, likewise.
    reference
        The normal DNA. By default, the sample that is named like it or is on every slide.
    keep_normalization
        Take the ratios of `spotwise normalize` as they are. By default its raw ratios are taken
        and only centred, since loess flattens real changes.
    """
    positions = positions or []
    settings = settings or CopyNumberSettings()
    segments, seg, bed, probes = files = [output / name for name in _FILES]
    refuse_overwrite(files, [*tables, *positions])
    sheet = slides_from_flags(tables, slides or slide_names(tables), cy3, cy5)
    profiles = read_profiles(
        sheet,
        reference,
        positions,
        settings.unit,
        values or MatrixSettings(),
        normalized=keep_normalization,
        verdicts=verdicts,
    )
    found = call_copy_numbers(profiles, settings)
    write_tsv(found.probes, probes)
    write_tsv(found.segments, segments)
    write_seg(found.segments, seg)
    name = pl.concat_str("sample", "call", "copy_number", separator=":", ignore_nulls=True)
    changes = found.segments.filter(pl.col("call") != "normal")
    write_bed(changes, bed, name, 1000 * pl.col("log2_ratio").abs())
    counts = ((changes["call"] == call).sum() for call in ("gain", "loss"))
    samples = found.segments["sample"].n_unique()
    log.info("Found %d gain(s) and %d loss(es) in %d sample(s).", *counts, samples)
