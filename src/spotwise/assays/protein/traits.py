"""Protein arrays are read from their spots as measured, and no slide is matched to another."""

from spotwise.assays.protein.settings import ProteinSection
from spotwise.assays.traits import Assay, ProjectKeys
from spotwise.errors import SpotwiseError


def _from_slides(section: ProteinSection, keys: ProjectKeys) -> None:
    if keys.matrix:
        raise SpotwiseError(
            "`assay: protein` needs the slides' spots; give `samples`, not `matrix`"
        )


ASSAY = Assay(
    defaults={"normalize": {"within": "none", "between": "none"}},
    own_samples=_from_slides,
    expression=False,
)
