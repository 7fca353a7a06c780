"""Splicing starts from a table of its own, or from the project's slides or matrix."""

from spotwise.errors import SpotwiseError
from spotwise.project.assays import Assay
from spotwise.project.settings import Config


def _own_samples(config: Config) -> tuple[str, ...] | None:
    section = config.splicing
    assert section is not None
    if section.file:
        return ()
    if not section.probes:
        raise SpotwiseError("splicing: give `file`, or `probes` to go with the slides or matrix")
    return None


ASSAY = Assay(own_samples=_own_samples, expression=False)
