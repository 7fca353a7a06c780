"""Settings for learning known classes."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from spotwise.settings.base import Settings


class ClassifySettings(Settings):
    of: Literal["samples", "genes"] = "samples"
    """What has the labels, and is predicted."""
    method: Literal["linear_svm", "kernel_svm", "boosting"] = "linear_svm"
    """`linear_svm` suits few samples and many genes. `kernel_svm` (Gaussian) and `boosting` can
    follow curved boundaries, given enough labels. To try all and report the best overstates it."""
    column: str | None = None
    """The column of labels, if it is not titled `class`, `label` or `group`."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    """Decides the folds of the cross-validation."""


class ClassifySection(ClassifySettings):
    labels: Path
    """A table of `sample` (or `gene`) and `class`. Those that it leaves out are predicted."""
