"""The step `import`, from files to files."""

from pathlib import Path

from spotwise.formats.results.spots import write_spots
from spotwise.formats.text.output import refuse_overwrite
from spotwise.settings.tables import TableSettings
from spotwise.steps.measured import read_imported


def import_(
    files: list[Path],
    *,
    output: Path,
    layout: Path | None = None,
    slide: str | None = None,
    keep_conflict: bool = False,
    settings: TableSettings | None = None,
) -> None:
    """Read another program's spot table as spotwise's own.

    `spotwise import --help` explains the parameters.
    """
    refuse_overwrite([output], [*files, layout])
    spots = read_imported(
        files, settings or TableSettings(), layout, slide, keep_conflict=keep_conflict
    )
    write_spots(spots, output)
