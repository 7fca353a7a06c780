"""How an assay differs from expression in a project. Each has its `ASSAY` in `NAME/traits.py`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol


class ProjectKeys(Protocol):
    """The keys of a config, outside an assay's own section, that bear on where it starts."""

    @property
    def matrix(self) -> object: ...
    @property
    def contrasts(self) -> object: ...
    @property
    def reference(self) -> str | None: ...


@dataclass(frozen=True)
class Assay:
    defaults: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    """Safe settings of the shared stages, by section, for the keys that the user left alone."""
    own_samples: Callable[[Any, ProjectKeys], tuple[str, ...] | None] = lambda section, keys: None
    """The samples, if the files in the assay's section take the place of slides and a matrix."""
    expression: bool = True
    """Whether there is an expression.tsv. With `own_samples`, the assay's rule writes it."""
    clusters: bool = False
    """Whether genes are clustered unasked."""
    contrasts: bool = False
    """Whether genes are tested for change."""
