"""Agreement with other programs on real scans, with no setting but the counts."""

import statistics
from pathlib import Path

import polars as pl

from benchmarks.measure import Options, print_table
from spotwise.errors import GridError
from spotwise.formats.scans.scan import read_scan
from spotwise.model import POSITION
from spotwise.settings.image import GridSettings


def read_spot_results(path: Path) -> pl.DataFrame:
    """`block row column reference`: log2 of Spot's foreground red over green on the ApoAI slide."""
    return (
        pl.read_csv(path, separator="\t", infer_schema_length=None)
        .filter(pl.col("R") > 0, pl.col("G") > 0)
        .select(
            block=4 * (pl.col("GridROW") - 1) + pl.col("GridCOL"),
            row="ROW",
            column="COL",
            reference=(pl.col("R") / pl.col("G")).log(2),
        )
        .cast(dict.fromkeys(POSITION, pl.Int32))
    )


def read_microvigene(path: Path) -> pl.DataFrame:
    """`block row column reference`: MicroVigene's `mean_net` on a slide 12 blocks wide."""
    cells = pl.read_csv(path, separator="\t", skip_lines=4, infer_schema=False)

    def number(column: int) -> pl.Expr:
        return pl.nth(column).str.strip_chars().cast(pl.Float64)

    return cells.select(
        block=12 * (number(0) - 1) + number(1), row=number(2), column=number(3), reference=number(5)
    ).cast(dict.fromkeys(POSITION, pl.Int32))


def agreement_with_spot(spots: pl.DataFrame, reference: pl.DataFrame) -> pl.DataFrame:
    """`block spots r`. Spot's foreground includes the background, so ours is added back."""
    red, green = (pl.col(dye) + pl.col(f"{dye}_background") for dye in ("red", "green"))
    paired = reference.join(spots.select(*POSITION, ours=(red / green).log(2)), on=POSITION)
    by_block = paired.drop_nulls().group_by("block")
    return by_block.agg(spots=pl.len(), r=pl.corr("ours", "reference")).sort("block")


def agreement_with_microvigene(spots: pl.DataFrame, reference: pl.DataFrame) -> float:
    """Pearson's r over the whole slide."""
    return float(reference.join(spots, on=POSITION).select(pl.corr("signal", "reference")).item())


def dilution_agreement(spots: pl.DataFrame, value: str) -> float:
    """The mean r between each of a protein slide's five dilutions and the next.

    This needs no second program: the less noise and dust a measure takes in, the higher it is.
    """
    series = spots.sort(POSITION).pivot("column", index=["block", "row"], values=value)
    return statistics.mean(series.select(pl.corr(str(n), str(n + 1))).item() for n in range(1, 5))


def _extract(files: list[Path], blocks: str, spots: str) -> pl.DataFrame:
    from spotwise.image.extract import extract

    return extract(read_scan(files), None, grid_settings=GridSettings(blocks=blocks, spots=spots))


def run(options: Options) -> None:
    scans = options.data / "scans"
    if not scans.is_dir():
        print(f"\nThe real scans are skipped: there is no folder {scans}. Name one with --data.")
        return
    _apoai(scans / "apoai-c1")
    _rppa(scans / "rppa")


def _apoai(folder: Path) -> None:
    spots = _extract([folder / "1230c1R.tif", folder / "1230c1G.tif"], "4x4", "19x21")
    blocks = agreement_with_spot(spots, read_spot_results(folder / "spot_results.tsv"))
    rows = [[block, count, f"{r:.3f}"] for block, count, r in blocks.iter_rows()]
    rows.append(["lowest", "", f"{min(blocks['r']):.3f}"])
    print_table(
        "ApoAI: log2 of foreground red over green, against Spot", ("block", "spots", "r"), rows
    )


def _rppa(folder: Path) -> None:
    rows, found = [], []
    for scan in sorted(folder.glob("*.tif")):
        try:
            spots = _extract([scan], "4x12", "4x6")
        except GridError:
            rows.append([scan.stem, "no grid", "", ""])
            continue
        reference = read_microvigene(scan.with_suffix(".txt"))
        found.append(agreement_with_microvigene(spots, reference))
        own = dilution_agreement(spots, "signal"), dilution_agreement(reference, "reference")
        rows.append([scan.stem, *(f"{r:.3f}" for r in (found[-1], *own))])
    if found:
        rows.append(
            [f"median, {len(found)} of {len(rows)}", f"{statistics.median(found):.3f}", "", ""]
        )
    print_table(
        "Protein slides: signal, against MicroVigene",
        ("slide", "r", "dilutions, ours", "dilutions, MicroVigene"),
        rows,
    )
