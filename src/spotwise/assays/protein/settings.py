"""Settings for protein, peptide and lysate arrays."""

from contextlib import suppress
from math import inf
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator
from pydantic_core import PydanticCustomError

from spotwise.settings.base import Settings
from spotwise.settings.patterns import Patterns


def _factors(given: object) -> str:
    """A config's list, or the same with commas on the command line."""
    words = given if isinstance(given, list | tuple) else str(given).strip("[]").split(",")
    with suppress(ValueError, TypeError):
        factors = [float(word) for word in words]
        if len(set(factors)) > 1 and all(0 < factor < inf for factor in factors):
            return ",".join(f"{factor:.10g}" for factor in factors)
    raise PydanticCustomError("dilutions", "list two or more different factors, such as 1,2,4,8")


class ProteinSettings(Settings):
    negative: Patterns = ()
    """The ids or names of the negative controls, in which `*` stands for any text. Best are
    proteins that nothing should bind, such as `GST*`. By default, spots called negative controls,
    or else buffer spots, or else empty positions."""
    fdr: Annotated[float, Field(gt=0, lt=1)] = 0.05
    """The false discovery rate of each array's hits."""
    min_fold: Annotated[float, Field(ge=1)] = 2
    """How many times the negative controls' signal a hit must have."""
    array_blocks: Annotated[int, Field(ge=1)] | None = None
    """Blocks to an array, on a slide with a sample in each of several wells. By default, each
    repeat of the layout is an array if it has replicate spots of its own."""
    dilutions: Annotated[str, BeforeValidator(_factors)] | None = None
    """For lysate arrays, in place of hits: how many times each of a sample's spots is diluted, in
    the order of blocks, rows and columns, such as `1,2,4,8,16`. The spots of an id are a
    sample; with no ids, the first spots of each row of a block are."""
    loading: Patterns = ()
    """The slides that measure how much of each lysate was printed, such as `GAPDH`. Their median
    level is subtracted from every slide's. `*` suits many antibodies, most of them unchanged."""

    @model_validator(mode="after")
    def _one_analysis(self) -> Self:
        for key in self.hit_settings if self.dilutions else ():
            self._drop_unused(key, f"`{key}` is for hits, not for `dilutions`; remove it")
        return self

    @property
    def hit_settings(self) -> list[str]:
        """Those that were changed and that a dilution series has no use for."""
        keys = {"negative", "fdr", "min_fold", "array_blocks"}
        return list(self.model_dump(include=keys, exclude_defaults=True))

    @property
    def factors(self) -> list[float]:
        return list(map(float, self.dilutions.split(","))) if self.dilutions else []


def result_names(diluted: bool) -> tuple[str, ...]:
    return ("summary", "levels", "matrix", "curves") if diluted else ("summary", "hits")


class ProteinSection(ProteinSettings):
    series: Path | None = None
    """In place of `dilutions`: a table of `id`, or `block row column`, then `sample dilution`."""
