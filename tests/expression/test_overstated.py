import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from benchmarks import public_tables
from spotwise.errors import SpotwiseError
from spotwise.expression.normalize import normalize_slide
from spotwise.expression.overstated import lower_backgrounds
from spotwise.settings.expression import NormalizeSettings

SPOTS = 3000
CHANGED = np.arange(SPOTS) % 25 == 1


def slide(excess, *, blanks=0, dark=0.0, uneven=0.0, noise=8, seed=0):
    """Simulated: 100 lies under every spot, and the background around it reads `excess` more."""
    rng, n = np.random.default_rng(seed), np.arange(SPOTS)
    blank = n >= SPOTS - blanks
    amount = 2 ** rng.normal(9, 1.5, SPOTS) * ~blank * (rng.random(SPOTS) >= dark)
    columns = {}
    for channel, signal, more in zip(
        ("red", "green"), (amount * 4**CHANGED, amount), excess, strict=True
    ):
        background = 100 + more * (1 + uneven * np.sin(n / 200)) + rng.normal(0, 3, SPOTS)
        columns[channel] = 100 + signal + rng.normal(0, noise, SPOTS) - background
        columns[f"{channel}_background"] = background
    return pl.DataFrame(columns).with_columns(
        block=1,
        row=n // 50 + 1,
        column=n % 50 + 1,
        id=np.where(blank, "buffer", n.astype(str)),
        name=pl.lit(""),
        kind=np.where(blank, "control", "gene"),
    )


@pytest.mark.parametrize("blanks", [0, 20])
@pytest.mark.parametrize("uneven", [0, 0.5])
@pytest.mark.parametrize("excess", [(100, 400), (300, 300), (500, 0)])
def test_changes_keep_their_size(excess, uneven, blanks):
    m = normalize_slide(slide(excess, blanks=blanks, uneven=uneven))["M"].to_numpy()
    assert np.sqrt(np.mean((m[CHANGED] - 2) ** 2)) < 0.3
    assert np.std(m[~CHANGED]) < 0.2


@settings(max_examples=40, derandomize=True)
@given(st.sampled_from([0, 12, 200]), st.floats(0, 0.95), st.floats(1, 25), st.integers(0, 999))
def test_a_right_background_is_left_alone(blanks, dark, noise, seed):
    spots = slide((0, 0), blanks=blanks, dark=dark, noise=noise, seed=seed)
    assert lower_backgrounds(spots).equals(spots)


@pytest.mark.real_data
def test_sound_public_slides_are_left_alone(data):
    for read in (public_tables.swirl, public_tables.self_self, public_tables.spike_in):
        for spots in read(data):
            plain = {"name": "", "kind": "gene"}
            spots = spots.with_columns(**{k: pl.lit(v) for k, v in plain.items() if k not in spots})
            assert lower_backgrounds(spots).equals(spots)


def test_settings_that_would_do_nothing_are_refused():
    for keys in ({"controls": "actin"}, {"within": "median", "span": 0.5}):
        with pytest.raises(ValidationError, match=[*keys][-1]):
            NormalizeSettings(**keys)
    one = slide((0, 0)).rename({"red": "signal"}).drop("green")
    with pytest.raises(SpotwiseError, match="one channel"):
        normalize_slide(one, NormalizeSettings(within="loess"))
