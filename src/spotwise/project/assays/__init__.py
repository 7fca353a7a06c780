"""How each assay differs from expression in the workflow."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module

from spotwise.project.settings import Config


@dataclass(frozen=True)
class Assay:
    defaults: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    """Safe settings of the shared stages, by section, for the keys that the user left alone."""
    own_samples: Callable[[Config], tuple[str, ...] | None] = lambda config: None
    """The samples, if the assay's own files take the place of slides and a matrix."""
    expression: bool = True
    """Whether there is an expression.tsv. With `own_samples`, the assay's rule writes it."""
    clusters: bool = False
    """Whether genes are clustered unasked."""
    contrasts: bool = False
    """Whether genes are tested for change."""


def assay_of(config: Config) -> Assay:
    if config.assay == "expression":
        return Assay(clusters=True, contrasts=True)
    assay: Assay = import_module(f"{__name__}.{config.assay}").ASSAY
    return assay
