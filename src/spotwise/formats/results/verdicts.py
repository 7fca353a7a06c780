"""slides.tsv and blocks.tsv, which hold the verdicts of the checks."""

from pathlib import Path

import polars as pl

from spotwise.formats.results.written import read_written
from spotwise.formats.text.output import write_tsv
from spotwise.model import Verdicts

_SLIDES = pl.Schema(
    dict.fromkeys(("slide", "cy3", "cy5", "verdict"), pl.String)
    | {"used": pl.Boolean, "reasons": pl.String, "resemblance": pl.Float64}
)


def blocks_beside(slides: Path) -> Path:
    """`blocks.tsv` for `slides.tsv`, and `NAME.blocks.tsv` for any other name."""
    return slides.with_name(
        "blocks.tsv" if slides.stem == "slides" else f"{slides.stem}.blocks.tsv"
    )


def write_verdicts(verdicts: Verdicts, path: Path) -> None:
    write_tsv(verdicts.blocks, blocks_beside(path))
    write_tsv(verdicts.slides, path)


def read_verdicts(path: Path) -> Verdicts:
    """Of a slides.tsv and the table of blocks beside it."""
    slides = _typed(path, _SLIDES).with_columns(pl.col(pl.String).fill_null(""))
    return Verdicts(slides, _typed(blocks_beside(path), Verdicts.no_blocks().schema))


def read_grid_blocks(path: Path) -> pl.DataFrame:
    """One slide's blocks.tsv: `block status`, its counts of blank lines, and any `refusal`."""
    table = read_written(path, required=["block", "status"])
    blanks = [table.integers(name) for name in table.frame.columns if name.startswith("blank_")]
    refusal = [table.text("refusal")] if table.find("refusal") else []
    return pl.DataFrame([table.integers("block"), table.text("status"), *blanks, *refusal])


def _typed(path: Path, schema: pl.Schema) -> pl.DataFrame:
    table = read_written(path, required=list(schema))
    return table.frame.select(
        pl.col(name) == "true" if kind == pl.Boolean else pl.col(name).cast(kind)
        for name, kind in schema.items()
    )
