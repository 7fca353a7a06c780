"""`spotwise convert`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.expression.signals import net_signals
from spotwise.formats.plain import read_plain
from spotwise.formats.text.output import refuse_overwrite, write_tsv
from spotwise.settings.tables import TableSettings


def convert(
    file: Path,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    settings: Annotated[TableSettings | None, Parameter(name="*")] = None,
) -> None:
    """Write a layout, spot table or matrix as a plain table, a row for each of its rows.

    Example: `spotwise convert slide.gpr -o slide.tsv`

    Parameters
    ----------
    file
        Any layout, spot table or matrix that spotwise reads. A matrix keeps its scale.
    output
        The tab-separated table to write.
    """
    refuse_overwrite([output], [file])
    table, others = read_plain(file, settings or TableSettings())
    write_tsv(net_signals(table).hstack(others), output)
