"""`spotwise chip`."""

import logging
from pathlib import Path
from typing import Annotated

import polars as pl
from cyclopts import Parameter

from spotwise.assays.chip.regions import find_binding
from spotwise.assays.chip.settings import ChipSettings
from spotwise.assays.genome.files import read_genes
from spotwise.assays.genome.tracks import bedgraph_name, write_bed, write_bedgraph
from spotwise.formats.text.output import refuse_overwrite, write_tsv
from spotwise.settings.tables import MatrixSettings
from spotwise.steps.genome import read_profiles
from spotwise.steps.measured import slide_names
from spotwise.steps.sheet import Names, VerdictsFile, slides_from_flags

log = logging.getLogger(__name__)

_FILES = ("regions.tsv", "regions.bed", "probes.tsv")


def chip(
    tables: list[Path],
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    positions: Annotated[list[Path] | None, Parameter(negative=())] = None,
    genes: Path | None = None,
    slides: Names = None,
    cy3: Names = None,
    cy5: Names = None,
    reference: str | None = None,
    verdicts: VerdictsFile = None,
    keep_normalization: Annotated[bool, Parameter(negative=())] = False,
    settings: Annotated[ChipSettings | None, Parameter(name="*")] = None,
    values: Annotated[MatrixSettings | None, Parameter(name="*")] = None,
) -> None:
    """Find the regions that a protein binds, from ChIP-chip ratios.

    Example: `spotwise chip slide.txt --cy3 input --cy5 H3K4me3 --genes genes.gff -o chip`

    Parameters
    ----------
    tables
        Two-channel spot tables, one a slide; or one table of ratios with a column a sample.
    output
        The folder for regions.tsv, regions.bed, probes.tsv and tracks/SAMPLE.bedGraph.
    positions
        A table of `id` (or `block`, `row` and `column`), `chromosome` and `position`, a NimbleGen
        pos file or a BED file. Repeat it for a set of designs. It is not needed where the tables
        give positions themselves.
    genes
        A GFF, GTF or BED file, or a table of `gene`, `chromosome`, `start`, `end` and `strand`.
    slides
        A slide's name. Repeat it for each table, in order. By default, the file's name.
    cy3
        The sample in green. Repeat it for each table, in order. By default, the reference.
    cy5
        The sample in red, likewise.
    reference
        The input DNA. By default, the sample that is named like it or is on every slide.
    keep_normalization
        Take the ratios of `spotwise normalize` as they are. By default its raw ratios are taken
        and only centred, since loess flattens real changes.
    """
    positions = positions or []
    settings = settings or ChipSettings()
    regions, bed, probes = files = [output / name for name in _FILES]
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
    tracks = {one.sample: output / "tracks" / bedgraph_name(one.sample) for one in profiles}
    refuse_overwrite([*files, *tracks.values()], [*tables, *positions, genes])
    found = find_binding(profiles, settings, read_genes(genes) if genes else None)
    write_tsv(found.probes, probes)
    write_tsv(found.regions, regions)
    name = pl.concat_str("sample", "gene", separator=":", ignore_nulls=True)
    write_bed(found.regions, bed, name, -10 * pl.col("q_value").log10())
    for sample, path in tracks.items():
        write_bedgraph(found.probes.filter(pl.col("sample") == sample), path, "smoothed")
    message = "Found %d bound region(s) in %d sample(s), at an FDR of %g%%."
    log.info(message, len(found.regions), len(tracks), 100 * settings.fdr)
