"""Protein arrays are read from their spots as measured, and no slide is matched to another."""

from spotwise.assays.protein.settings import ProteinSection, result_names
from spotwise.errors import SpotwiseError
from spotwise.project.assays import Assay
from spotwise.project.settings import Config
from spotwise.workflow.flags import flags


def _from_slides(config: Config) -> None:
    if config.matrix:
        raise SpotwiseError(
            "`assay: protein` needs the slides' spots; give `samples`, not `matrix`"
        )


def protein_outputs(section: ProteinSection) -> dict[str, str]:
    names = result_names(bool(section.series or section.dilutions))
    return {name: f"results/protein/{name}.tsv" for name in names}


def slide_flags(slides: list[str]) -> list[str]:
    return flags(slides=slides, verdicts="results/slides.tsv")


ASSAY = Assay(
    defaults={"normalize": {"within": "none", "between": "none"}},
    own_samples=_from_slides,
    expression=False,
)
