"""`spotwise splicing`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.assays.splicing.settings import SplicingSettings
from spotwise.cli.flags import Exact, Output
from spotwise.steps import splicing as step


def splicing(
    file: Path,
    *,
    probes: Path | None = None,
    output: Output,
    exact: Exact = False,
    settings: Annotated[SplicingSettings, Parameter(name="*", negative=())],
) -> None:
    """Test exon and junction probes for changes in splicing, and find fusion candidates.

    Example: `spotwise splicing exons.tsv --case "tumour*" --control "normal*" -o splicing`

    Parameters
    ----------
    file
        Intensities, with a row a probe and a column a sample.
    probes
        A table of `probe` and `gene`, if FILE lacks those columns. Either may also have `exon`;
        `position` from 5' to 3', or `start` and `strand`; and a fusion probe's 3' `partner` gene.
    output
        The folder for `probes.tsv`, `genes.tsv` and `fusions.tsv`.
    """
    step.splicing(file, probes=probes, output=output, exact=exact, settings=settings)
