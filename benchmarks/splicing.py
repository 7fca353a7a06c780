"""Planted splicing events and fusions, beside limma's diffSplice; and a real exon array."""

import shutil
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import polars.selectors as cs

from benchmarks.measure import Options, print_table
from spotwise.assays.splicing.analysis import Splicing, find_splicing
from spotwise.assays.splicing.files import read_exons
from spotwise.assays.splicing.simulation import Exons, ExonSpec, simulate_exons

FDR = 0.05
CASES = {
    "plain": ExonSpec(),
    "no gene changes": ExonSpec(changed=0),
    "no background or saturation": ExonSpec(background=-5, ceiling=30, dead=0),
    "dim, uneven background": ExonSpec(level=7, background_spread=1, dead=0.3),
    "probes saturate": ExonSpec(level=12, ceiling=14),
    "scanner clips": ExonSpec(level=13, ceiling=16, clipped=True),
    "cross-hybridisation": ExonSpec(cross=0.1),
    "rare cross-hybridisation": ExonSpec(cross=0.02),
    "uneven slopes": ExonSpec(slope_spread=0.15),
    "2 replicates": ExonSpec(replicates=2),
    "10 replicates": ExonSpec(replicates=10),
    "80 genes": ExonSpec(genes=80),
    "no events": ExonSpec(spliced=0),
}


def analyse(exons: Exons) -> Splicing:
    groups = (exons.table.select(cs.starts_with(group)) for group in ("tumour", "normal"))
    return find_splicing(exons.table[:, :5], *groups, FDR)


def score_events(called: pl.Series, exons: Exons) -> Counter[str]:
    true = int(called.is_in(exons.events["probe"].implode()).sum())
    return Counter(called=len(called), true=true, planted=len(exons.events))


def score_fusions(found: pl.DataFrame, exons: Exons, evidence: str) -> Counter[str]:
    """A step is in the 3' gene, and a junction is named for the 5' gene."""
    planted = set(exons.fusions["sample", "partner" if evidence == "step" else "gene"].rows())
    called = set(found.filter(evidence=evidence)["sample", "gene"].rows())
    return Counter(called=len(called), true=len(called & planted), planted=len(planted))


def run(options: Options) -> None:
    seeds = range(1000, 1000 + 4 * options.seeds)
    print_table(
        f"Splicing events at {FDR:.0%} FDR, over {len(seeds)} simulated arrays each",
        ("case", "found", "false", "diffSplice found", "diffSplice false"),
        (_events(name, replace(spec, fusions=0), seeds) for name, spec in CASES.items()),
    )
    cases = CASES | {"degraded RNA": ExonSpec(decay=2), "no fusions": ExonSpec(fusions=0)}
    print_table(
        "Fusions, each in one sample",
        ("case", "steps found", "false", "junctions found", "false"),
        (_fusions(name, spec, seeds) for name, spec in cases.items() if spec.spliced),
    )
    if (path := options.data / "assays/exon-mcf7/exon_data.tsv.gz").is_file():
        _real(path)


def _shares(counts: Counter[str]) -> list[str]:
    found = f"{counts['true'] / counts['planted']:.0%}" if counts["planted"] else ""
    false = counts["called"] - counts["true"]
    return [found, f"{false} of {counts['called']} ({false / max(counts['called'], 1):.1%})"]


def _events(name: str, spec: ExonSpec, seeds: range) -> list[str]:
    arrays = [simulate_exons(spec, seed) for seed in seeds]
    ours = [analyse(exons).probes.drop_nulls("event")["probe"] for exons in arrays]
    row = [name]
    for calls in (ours, _limma(arrays)):
        row += _shares(sum(map(score_events, calls, arrays), Counter())) if calls else ["", ""]
    return row


def _limma(arrays: list[Exons]) -> list[pl.Series]:
    if not shutil.which("Rscript"):
        return []
    with TemporaryDirectory() as folder:
        output, *paths = (f"{folder}/{n}.tsv" for n in range(len(arrays) + 1))
        for exons, path in zip(arrays, paths, strict=True):
            exons.table.write_csv(path, separator="\t")
        script = Path(__file__).with_name("limma_splice.R")
        subprocess.run(["Rscript", script, output, *paths], check=True)
        calls = pl.read_csv(output, separator="\t", schema_overrides={"q_value": pl.Float64})
    return [calls.filter(pl.col("q_value") <= FDR, path=path)["probe"] for path in paths]


def _fusions(name: str, spec: ExonSpec, seeds: range) -> list[str]:
    totals = {"step": Counter[str](), "junction": Counter[str]()}
    for exons in (simulate_exons(spec, seed) for seed in seeds):
        found = analyse(exons).fusions
        for evidence, total in totals.items():
            total.update(score_fusions(found, exons, evidence))
    return [name, *(cell for total in totals.values() for cell in _shares(total))]


def _real(path: Path) -> None:
    """No event is known, but one replicate against the other two should show none."""
    comparisons = [(["*MCF7_*"], ["*MCF10A_*"])] + [
        ([f"*{line}_r{n}*"], [f"*{line}_r{other}*" for other in {1, 2, 3} - {n}])
        for line in ("MCF7", "MCF10A")
        for n in (1, 2, 3)
    ]
    rows = []
    for case, control in comparisons:
        probes, groups = read_exons(path, None, {"case": case, "control": control})
        found = find_splicing(probes, groups["case"], groups["control"], FDR)
        counts = found.probes["p_value"].count(), found.probes["event"].count(), len(found.fusions)
        rows.append([case[0], " ".join(control), *counts])
    print_table("MCF7 and MCF10A", ("case", "control", "tested", "events", "steps"), rows)
