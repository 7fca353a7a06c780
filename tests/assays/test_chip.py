import numpy as np
import polars as pl
import pytest

from benchmarks.chip import NOISES, regions, score
from spotwise.assays.chip.analysis import find_binding, nearest_genes
from spotwise.assays.chip.settings import ChipSettings
from spotwise.assays.chip.simulation import noise, plant_sites
from spotwise.assays.genome.profiles import make_profile
from spotwise.assays.genome.simulation import tile
from spotwise.errors import SpotwiseError


def array(seed, sites, spacing=100):
    rng = np.random.default_rng(seed)
    probes = tile(2, 4000, spacing, rng)
    return rng, probes, *plant_sites(probes, sites, rng)


@pytest.mark.parametrize("planted", [30, 200])
def test_planted_sites_are_found_at_the_stated_fdr(planted):
    scores = []
    for seed in range(6):
        rng, probes, ratios, sites = array(seed, planted)
        scores.append(score(regions(probes, ratios + 0.8 + noise(len(probes), rng)), sites))
    found, false = np.mean(scores, axis=0)
    assert found > 0.9
    assert false <= 0.05


@pytest.mark.parametrize(
    "kind", ["independent", "correlated", "correlated far", "1% of probes high"]
)
def test_a_null_has_no_region(kind):
    for seed in range(4):
        rng, probes, *_ = array(seed, 0)
        assert regions(probes, NOISES[kind](len(probes), rng)).is_empty()


def test_equal_ratios_have_no_region():
    _, probes, ratios, _ = array(0, 0)
    assert regions(probes, ratios + 0.3).is_empty()


def test_no_window_spans_two_chromosomes():
    rng, probes, ratios, _ = array(0, 0)
    ratios[3990:4000] = 3
    found = regions(probes, ratios + noise(len(probes), rng), fdr=0.001)
    assert found["chromosome"].to_list() == ["chr1"]


def test_an_array_with_one_probe_a_promoter_needs_min_probes_of_one():
    rng, probes, ratios, _ = array(0, 0, spacing=20_000)
    ratios[100::400] = 3
    ratios += noise(len(probes), rng, 0)
    found = regions(probes, ratios, min_probes=1, fdr=0.001)
    assert found["summit"].to_list() == probes["position"].gather_every(400, 100).to_list()
    with pytest.raises(SpotwiseError, match="lower `min_probes`"):
        regions(probes, ratios)


def test_a_replicate_with_swapped_dyes_is_refused(caplog):
    rng, probes, ratios, _ = array(0, 40)
    spots = probes.with_columns(start="position", end="position")
    right, wrong = (
        make_profile(name, "ChIP", spots.with_columns(log2_ratio=r + noise(len(r), rng)))
        for name, r in {"right": ratios, "wrong": -ratios}.items()
    )
    with pytest.raises(SpotwiseError, match="slide wrong looks dye-swapped"):
        find_binding([right, wrong], ChipSettings())
    assert find_binding([wrong], ChipSettings()).regions.is_empty()
    assert "troughs" in caplog.text


def test_the_nearest_gene_is_by_its_start_on_its_own_strand():
    genes = pl.DataFrame(
        [
            ("1", 100, 5000, "minus", True),
            ("1", 9000, 9500, "plus", False),
            ("2", 1, 9, "b", False),
        ],
        ["chromosome", "start", "end", "gene", "reverse"],
        orient="row",
    )
    found = pl.DataFrame({"chromosome": ["chr1"] * 3 + ["chr3"], "summit": [8900, 5200, 4000, 5]})
    assert nearest_genes(found, genes).select("gene", "distance").rows() == [
        ("plus", -100),
        ("minus", -200),
        ("minus", 1000),
        (None, None),
    ]


def test_outliers_that_meet_are_no_region_but_one_true_site_is():
    rng, probes, ratios, sites = array(0, 1)
    null = noise(len(probes), rng) + 3 * (rng.random(len(probes)) < 0.015)
    null[[500, 501, 503]] = 3
    assert regions(probes, null).is_empty()
    assert score(regions(probes, null + 3 * ratios / ratios.max()), sites)[0] == 1
