"""Genotyping: HapMap beside the vendor's calls and fixed thresholds; time and memory."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.measure import SPOTWISE, Options, print_table, run_process
from spotwise.assays.genotype.analysis import NO_CALL, call_genotypes
from spotwise.assays.genotype.settings import GenotypeSettings
from spotwise.assays.genotype.simulation import allele_intensities, draw_genotypes
from spotwise.assays.genotype.tables import ploidy_of
from spotwise.model import Floats, Integers

SAMPLES, BLOCK = 100, 10_000


@dataclass(frozen=True)
class HapMap:
    a: Floats
    b: Floats
    vendor: Integers
    chromosomes: pl.Series
    scans: pl.DataFrame


def hapmap(data: Path) -> HapMap:
    def read(name: str) -> pl.DataFrame:
        path = data / "assays/snp-hapmap-illumina" / name
        return pl.read_csv(path, separator="\t", null_values="NA", infer_schema=False)

    a, b, calls = (
        read(f"{name}.tsv.gz")[:, 1:].cast(pl.Float32).to_numpy() for name in ("X", "Y", "genotype")
    )
    names = read("snps.tsv")["chromosome"].replace({"23": "X", "24": "XY", "25": "Y", "26": "MT"})
    return HapMap(a, b, np.nan_to_num(calls, nan=NO_CALL).astype(int), names, read("samples.tsv"))


def against(calls: Integers, truth: Integers) -> tuple[float, float]:
    """The share of the known genotypes that is called, and the share of those that agree."""
    known = truth != NO_CALL
    both = known & (calls != NO_CALL)
    return both.sum() / known.sum(), float(np.mean(calls[both] == truth[both]))


def duplicate_errors(calls: Integers, scans: pl.DataFrame) -> tuple[int, int]:
    """Calls that differ between two scans of one person, and the pairs of calls compared."""
    people = scans["subjectID"].to_list()
    pairs = [(i, j) for i, j in combinations(range(len(people)), 2) if people[i] == people[j]]
    first, second = calls[:, np.array(pairs).T].transpose(1, 0, 2)
    both = (first != NO_CALL) & (second != NO_CALL)
    return (both & (first != second)).sum(), both.sum()


def trio_errors(calls: Integers, scans: pl.DataFrame) -> tuple[int, int]:
    """Children's calls that their parents' rule out, and those compared; a scan for each person."""
    column = {person: n for n, person in enumerate(scans["subjectID"])}
    families = scans.select("subjectID", "father", "mother").unique().rows()
    trios = [[column[one] for one in trio] for trio in families if column.keys() >= {*trio}]
    members = calls[:, np.array(trios).T].transpose(1, 0, 2)
    child, parents, called = members[0], members[1:], (members != NO_CALL).all(axis=0)
    wrong = (child < (parents == 2).sum(axis=0)) | (child > (parents > 0).sum(axis=0))
    return (wrong & called).sum(), called.sum()


def run(options: Options) -> None:
    _cost(1_000_000 if options.large else 50_000)
    if not (options.data / "assays/snp-hapmap-illumina").is_dir():
        print(f"\nHapMap is skipped: it is not in {options.data}.")
        return
    study, settings = hapmap(options.data), GenotypeSettings()
    ploidy = ploidy_of(study.chromosomes, (study.scans["sex"] == "M").to_list(), haploid=False)
    unsexed = ploidy_of(study.chromosomes, [None] * len(study.scans), haploid=False)
    names = study.chromosomes.to_numpy()
    angle = np.arctan2(study.b, study.a) * 2 / np.pi
    callers = {
        "spotwise": call_genotypes(study.a, study.b, settings).calls,
        "with --sites": call_genotypes(study.a, study.b, settings, unsexed, names).calls,
        "with --sites and --sexes": call_genotypes(study.a, study.b, settings, ploidy, names).calls,
        "vendor": study.vendor,
        "fixed angles": np.where(np.isnan(angle), NO_CALL, 2 - np.digitize(angle, [0.25, 0.75])),
    }
    # Errors are counted on the autosomal sites that the vendor calls at all.
    fair = study.chromosomes.is_in(["21", "22"]).to_numpy() & (study.vendor != NO_CALL).any(axis=1)
    print_table(
        "HapMap: 3,300 sites in 77 scans",
        [
            *("caller", "called, of all cells", "without Y in females", "of the vendor's calls"),
            *("agreement", "duplicate errors", "trio errors"),
        ],
        (
            [
                name,
                *(f"{np.mean(cells != NO_CALL):.2%}" for cells in (calls, calls[ploidy > 0])),
                *(f"{share:.2%}" for share in against(calls, study.vendor)),
                *(
                    "{} of {}".format(*count(calls[fair], study.scans))
                    for count in (duplicate_errors, trio_errors)
                ),
            ]
            for name, calls in callers.items()
        ),
    )

    def few(size: int) -> list[object]:
        groups = np.random.default_rng(0).permutation(77)[: 77 // size * size].reshape(-1, size)[:8]
        calls = [call_genotypes(study.a[:, own], study.b[:, own], settings).calls for own in groups]
        shares = against(np.hstack(calls), study.vendor[:, groups.ravel()])
        return [size, *(f"{share:.2%}" for share in shares)]

    print_table(
        "HapMap, a few scans at a time",
        ["scans", "called, of the vendor's calls", "agreement"],
        map(few, (1, 3, 10)),
    )


def _cost(sites: int) -> None:
    with TemporaryDirectory() as name:
        paths = [Path(name, f"{allele}.tsv") for allele in "AB"]
        truth = draw_genotypes(BLOCK, SAMPLES)
        for path, values in zip(paths, allele_intensities(truth, 2 - truth), strict=True):
            block = pl.DataFrame(values)
            with path.open("wb") as file:
                for start in range(0, sites, BLOCK):
                    ids = pl.format("rs{}", pl.int_range(start, start + BLOCK)).alias("site")
                    block.select(ids, pl.all()).write_csv(
                        file, separator="\t", include_header=not start, float_precision=3
                    )
        cost = run_process((*SPOTWISE, "genotype", *paths, "-o", Path(name, "calls.tsv")))
    print_table(
        f"{sites:,} simulated sites in {SAMPLES} samples, from text to text",
        ["seconds", "peak MB"],
        [[f"{cost.seconds:.1f}", cost.peak_bytes // 10**6]],
    )
