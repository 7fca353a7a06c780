"""The step `splicing`, from files to files."""

from pathlib import Path

from spotwise.assays.splicing.analysis import find_splicing
from spotwise.assays.splicing.files import read_exons
from spotwise.assays.splicing.settings import SplicingSettings
from spotwise.errors import InputError, SpotwiseError
from spotwise.expression.scale import as_log2
from spotwise.formats.text.output import refuse_overwrite, write_tsv
from spotwise.settings.tables import MatrixSettings


def splicing(
    file: Path,
    *,
    probes: Path | None = None,
    output: Path,
    exact: bool = False,
    settings: SplicingSettings,
) -> None:
    """Test exon and junction probes for changes in splicing, and find fusion candidates.

    `spotwise splicing --help` explains the parameters.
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
