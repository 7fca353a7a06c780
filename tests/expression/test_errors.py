import numpy as np

from spotwise.expression.errors import error_model


def scatter(count=20000):
    rng = np.random.default_rng(0)
    a = rng.uniform(7, 15, count)
    sd = 0.1 + 2 ** (6 - a)
    return rng, a, sd, sd * rng.normal(size=count)


def test_one_percent_of_unchanged_spots_are_called_at_any_intensity():
    _, a, sd, m = scatter()
    found, p = error_model(a, m, a * np.nan, a > 0)
    assert np.median(np.abs(found / sd - 1)) < 0.05
    for band in (a < 9, a > 13):
        assert 0.005 < np.mean(p[band] < 0.01) < 0.016


def test_changes_are_called_and_do_not_hide_each_other():
    rng, a, sd, m = scatter()
    changed = rng.random(len(a)) < 0.2
    _, p = error_model(a, m + changed * 8 * sd, a * np.nan, a > 0)
    assert np.mean(p[changed] < 0.01) > 0.95
    assert np.mean(p[~changed] < 0.01) < 0.015


def test_a_spots_own_error_counts():
    rng, a, _, m = scatter()
    se = np.where(rng.random(len(a)) < 0.1, 1.0, 0.02)
    _, p = error_model(a, m + se * rng.normal(size=len(a)), se, a > 0)
    assert np.mean(p[se == 1] < 0.01) < 0.02


def test_a_few_spots_get_no_p_values():
    _, a, _, m = scatter(20)
    assert np.isnan(error_model(a, m, a * np.nan, a > 0)).all()
