"""Splicing starts from a table of its own, or from the project's slides or matrix."""

from spotwise.assays.splicing.settings import SplicingSection
from spotwise.assays.traits import Assay, ProjectKeys
from spotwise.errors import SpotwiseError


def _own_samples(section: SplicingSection, keys: ProjectKeys) -> tuple[str, ...] | None:
    if section.file:
        return ()
    if not section.probes:
        raise SpotwiseError("splicing: give `file`, or `probes` to go with the slides or matrix")
    return None


ASSAY = Assay(own_samples=_own_samples, expression=False)
