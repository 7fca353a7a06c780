"""`spotwise splicing`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.assays.splicing.analysis import find_splicing
from spotwise.assays.splicing.files import read_exons
from spotwise.assays.splicing.settings import SplicingSettings
from spotwise.errors import InputError, SpotwiseError
from spotwise.expression.scale import as_log2
from spotwise.formats.text.output import refuse_overwrite, write_tsv
from spotwise.settings.tables import MatrixSettings
from spotwise.steps.matrix import Exact


def splicing(
    file: Path,
    *,
    probes: Path | None = None,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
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
    paths = {name: output / f"{name}.tsv" for name in ("probes", "genes", "fusions")}
    refuse_overwrite(paths.values(), [file, probes])
    patterns = {"case": settings.case, "control": settings.control}
    places, groups = read_exons(file, probes, patterns, exact=exact)
    case, control = groups.values()
    try:
        values = as_log2(case.hstack(control), MatrixSettings(scale=settings.scale)).matrix
        found = find_splicing(places, values[case.columns], values[control.columns], settings.fdr)
    except SpotwiseError as error:
        raise InputError(file, str(error)) from None
    for name, path in paths.items():
        write_tsv(getattr(found, name), path)
