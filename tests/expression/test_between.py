import numpy as np
import pytest

from spotwise.api import call_changes, import_spots, model_slides, normalize_slide
from spotwise.errors import SpotwiseError
from spotwise.expression.between import normalize_between
from spotwise.settings.expression import BetweenSettings
from spotwise.steps.sheet import slides_from_flags

RNG = np.random.default_rng(0)
M = RNG.normal(size=(501, 1)) * [0.1, 1, 10]
A = RNG.normal(10, 2, (501, 1)) * [1, 1.2, 0.8]


def match(method, values, a=None, weights=None):
    return normalize_between(values, a, BetweenSettings(between=method), weights)


def test_the_default_keeps_a_time_course():
    np.testing.assert_array_equal(match("auto", M, A).values, M)


def test_scale_meets_at_the_geometric_mean_and_ignores_spots_of_no_weight():
    weights = np.vstack([np.ones_like(M), np.zeros_like(M)])
    result = match("scale", np.vstack([M, M * 0 + 99]), np.vstack([A, A]), weights)
    np.testing.assert_allclose(result.scale_factors, [10, 1, 0.1])
    np.testing.assert_allclose(result.values[:501], M[:, [1, 1, 1]])


def test_quantiles_match_and_gaps_stay():
    values = np.vstack([A, np.full(3, np.nan)])
    np.testing.assert_allclose(match("quantile", values).values, values[:, [0, 0, 0]])


def test_quantiles_remove_a_difference_between_the_dyes():
    np.testing.assert_allclose(match("quantile", A / 10, A).values, 0, atol=1e-9)


def test_a_quantile_changes_only_a():
    result = match("a_quantile", M, A)
    np.testing.assert_array_equal(result.values, M)
    np.testing.assert_allclose(result.a, A[:, [0, 0, 0]])
    with pytest.raises(SpotwiseError, match="two channels"):
        match("a_quantile", A)


def test_a_slide_that_lacks_its_faint_spots_is_not_taken_for_brighter():
    values = A[:, :1] + [0, 1, 0]
    values[A[:, 0] < 9, 2] = np.nan
    result = match("auto", values).values
    assert np.nanmax(np.abs(result - result[:, :1])) < 1e-9


@pytest.mark.parametrize("dark", [0, 0.5, 0.85])
def test_bright_probes_are_matched_however_many_are_dark(dark):
    rng = np.random.default_rng(3)
    amount = 2 ** rng.normal(9, 2, (6000, 1)) * (rng.random((6000, 1)) >= dark)
    change = np.outer(np.arange(6000) < 200, [0, 0, 2, 2])
    values = np.log2(8 + amount * 2.0**change * [1, 1.2, 2, 2.5]) + rng.normal(0, 0.15, (6000, 4))
    found = match("auto", values).values @ [-0.5, -0.5, 0.5, 0.5]
    bright, same = amount[:, 0] > 200, change[:, 2] == 0
    assert abs(np.median(found[bright & same])) < 0.05
    assert abs(np.median(found[~bright & same])) < 0.05
    assert np.median(found[bright & ~same]) == pytest.approx(2, abs=0.1)


@pytest.mark.real_data
def test_mirna_arrays_agree_with_limma_that_few_probes_change(data):
    paths = sorted(data.glob("experiments/mirna-agilent/*.txt.gz"))
    tables = [normalize_slide(import_spots(path)) for path in paths]
    sheet = slides_from_flags(paths, None, list("AABBCC"), None)
    genes = call_changes(model_slides(sheet, tables, None), "C - A").filter(kind="gene")
    assert 9 <= (genes["q_value"] < 0.05).sum() <= 36  # limma finds 18.
    assert abs(genes.filter(genes["A"] > 7)["log2_fold_change"].median()) < 0.1
