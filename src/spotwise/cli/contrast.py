"""`spotwise contrast`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.expression.design import Design
from spotwise.expression.differential import call_changes
from spotwise.expression.experiment import Experiment
from spotwise.formats.output import refuse_overwrite, write_tsv
from spotwise.formats.stages import read_model


def contrast(
    model: Path,
    /,
    *,
    contrast: Annotated[str, Parameter(allow_leading_hyphen=True)],
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
) -> None:
    """The second half of `differential`: test one contrast.

    Example: `spotwise contrast model.npz --contrast "mutant - wt" -o mutant.tsv`

    Parameters
    ----------
    model
        From `spotwise model`.
    contrast
        What to compare, such as `A - B` or `(A + B)/2 - C`.
    output
        The table to write, with the smallest P value first.
    """
    refuse_overwrite([output], [model])
    parts = read_model(model)
    design = Design(**parts.pop("design"))
    write_tsv(call_changes(Experiment(design=design, **parts), contrast), output)
