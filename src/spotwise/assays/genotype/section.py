"""The report's section on genotypes."""

from pathlib import Path

import polars as pl
from matplotlib.figure import Figure

from spotwise.formats.results.written import read_written
from spotwise.report.sections.assay import Listing, Plot, Section

_LOW_RATE = 0.95
_MOST_SAMPLES = 2000
_CALLS = (
    (2, "AA", "#d55e00", "o"),
    (1, "AB", "#009e73", "s"),
    (0, "BB", "#0072b2", "^"),
    (None, "no call", "#3b4652", "x"),
)


def section(folder: Path) -> Section:
    table = read_written(folder / "samples.tsv", required=["sample", "failed"])
    samples = pl.DataFrame(
        [
            table.text("sample"),
            *map(table.numbers, ("call_rate", "heterozygosity")),
            table.text("failed") == "true",
        ]
    )
    rates = read_written(folder / "sites.tsv", required=["call_rate"]).numbers("call_rate")
    good, failed = samples.filter(failed=False), samples.filter("failed")["sample"]
    attention = []
    if len(failed):
        attention.append(
            f"{len(failed)} of {len(samples)} samples are blank, mixed or noisy, with no calls: "
            f"{', '.join(failed[:5])}{' and others' * (len(failed) > 5)}."
        )
    if low := (good["call_rate"] < _LOW_RATE).sum():
        attention.append(f"{low} of {len(good)} samples have a call rate below {_LOW_RATE:.0%}.")
    return Section(
        "Genotypes",
        f"{good['call_rate'].sum() / len(good):.1%} of {len(rates):,} sites were called in "
        f"{len(good):,} samples; {(rates < _LOW_RATE).sum():,} sites were called in fewer than "
        f"{_LOW_RATE:.0%} of them.",
        "Each sample's background, gain and crosstalk were estimated from its homozygotes. At each "
        "site, the contrast between the alleles was fitted by a mixture of three t distributions, "
        "with priors learned from the other sites, and genotypes were called by their posterior "
        "probability.",
        attention,
        [
            Plot(
                "genotype-clusters",
                "Normalised signals of the two alleles, a point a sample, at sites from the best "
                "called to the worst.",
                _clusters(folder / "examples.tsv"),
            )
        ],
        [Listing("Samples, from the lowest call rate", samples.sort("call_rate", "sample")[:1000])],
    )


def _clusters(path: Path) -> Figure:
    table = read_written(path, required=["site", "call"])
    points = pl.DataFrame([table.text("site"), *map(table.numbers, ("a", "b", "call"))])
    sites = points.partition_by("site", maintain_order=True)
    figure = Figure((8, 5.6 if len(sites) > 3 else 3.1), layout="constrained")
    for n, site in enumerate(sites):
        axes = figure.add_subplot(2 if len(sites) > 3 else 1, 3, n + 1)
        site = site.sample(min(len(site), _MOST_SAMPLES), seed=0)
        for call, label, colour, marker in _CALLS:
            own = site.filter(pl.col("call").eq_missing(call))
            axes.scatter(
                own["a"], own["b"], 14, colour, marker=marker, label=label, rasterized=True
            )
        top = max(axes.get_xlim()[1], axes.get_ylim()[1])
        limits = min(axes.get_xlim()[0], axes.get_ylim()[0], -top / 20), top
        axes.set(xlim=limits, ylim=limits, xlabel="allele A", ylabel="allele B")
        axes.set_title(site["site"][0][:30], loc="left", fontsize=10, parse_math=False)
        if not n:
            figure.legend(loc="outside upper center", ncols=4, frameon=False)
    return figure
