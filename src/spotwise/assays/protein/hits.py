"""The proteins whose replicate spots stand above their array's negative controls."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from scipy.special import stdtr

from spotwise.assays.protein.settings import ProteinSettings
from spotwise.assays.protein.spots import by_channel
from spotwise.assays.robust import robust_sd
from spotwise.errors import SpotwiseError
from spotwise.fdr import q_values
from spotwise.model import Floats
from spotwise.settings.patterns import matching

log = logging.getLogger(__name__)

ARRAY = ("slide", "array", "channel")
_NEGATIVE = r"(?i)^(neg(ative)?|neg(ative)?[\s_.-]*(control|ctrl).*|(control|ctrl)[\s_.-]*neg.*)$"
_BUFFER = r"(?i)[bp]uffer|pbs"
_MIN_NEGATIVES = 3
_OFFSET = 3
"""Logs are taken with the negative controls at least this many of their SDs above 0."""
_STRAY = 4
_MIN_BELOW = 20


def find_hits(slides: Mapping[str, pl.DataFrame], settings: ProteinSettings) -> pl.DataFrame:
    """A row for each protein of each array, the most significant first within an array:
    `slide array channel protein name kind spots signal negative z p_value q_value hit flags`."""
    found = []
    for slide, spots in slides.items():
        try:
            for channel, measured in by_channel(spots).items():
                labelled = _with_arrays(_labelled(measured, settings.negative), settings, slide)
                for (array,), one in labelled.group_by("array", maintain_order=True):
                    keys = zip(ARRAY, (slide, array, channel), strict=True)
                    hits = _test(one, settings)
                    found.append(hits.select(*(pl.lit(v).alias(k) for k, v in keys), pl.all()))
        except SpotwiseError as error:
            raise SpotwiseError(f"slide {slide}: {error}") from None
    hits = pl.concat(found)
    tested = hits.filter(kind="protein")
    arrays = summarise_hits(hits)
    if crowded := (2 * arrays["hits"] > arrays["proteins"]).sum():
        log.warning(
            "On %d of %d arrays most proteins are hits. If any printed protein would bind this "
            "much, set `negative` to proteins that nothing should bind.",
            *(crowded, len(arrays)),
        )
    log.info(
        "%d hits among %d proteins, over %d arrays and channels, at %g%% FDR.",
        *(tested["hit"].sum(), tested["protein"].n_unique(), len(arrays), 100 * settings.fdr),
    )
    return hits


def summarise_hits(hits: pl.DataFrame) -> pl.DataFrame:
    """`slide array channel proteins hits negative`."""
    return hits.group_by(ARRAY, maintain_order=True).agg(
        proteins=pl.count("p_value"), hits=pl.sum("hit"), negative=pl.first("negative")
    )


def _labelled(spots: pl.DataFrame, patterns: Sequence[str]) -> pl.DataFrame:
    """Add `protein`, which replicates share, and make `kind` protein, control or negative.

    `bare` is true if the negatives are only buffer or empty positions, for lack of better.
    """
    identifier, name, kind = pl.col("id"), pl.col("name"), pl.col("kind")
    printed = spots.filter(kind != "empty")
    protein = pl.when(identifier == "").then(name).otherwise(identifier)
    if printed["id"].is_unique().all() and (printed["name"] != "").all():
        # The ids are of spots, as on ProtoArrays, whose names end in each spot's amount of protein.
        protein = name.str.replace(r"~RFU:[^~]*$", "")

    def says(pattern: str) -> pl.Expr:
        return identifier.str.contains(pattern) | name.str.contains(pattern)

    if patterns:
        words = pl.concat([spots["id"], spots["name"]]).unique().to_list()
        for pattern in patterns:
            if not matching(words, [pattern]):
                raise SpotwiseError(f"no spot's id or name fits `{pattern}`; correct `negative`")
        named = matching(words, patterns)
        choices = [identifier.is_in(named) | name.is_in(named)]
    else:
        choices = [says(_NEGATIVE), says(_BUFFER) & (kind == "empty"), kind == "empty"]
    for negative in choices:
        if spots.filter(negative)["signal"].count() >= _MIN_NEGATIVES:
            break
    else:
        raise SpotwiseError(
            f"fewer than {_MIN_NEGATIVES} usable spots are negative controls; name them with "
            "`negative` or, for a lysate array, give `dilutions`"
        )
    kinds = pl.when(negative).then(pl.lit("negative")).otherwise(kind.replace("gene", "protein"))
    bare = not patterns and negative is not choices[0]
    return spots.with_columns(protein=protein, kind=kinds, bare=bare).filter(kind != "empty")


def _with_arrays(spots: pl.DataFrame, settings: ProteinSettings, slide: str) -> pl.DataFrame:
    """Wells hold different samples, so their spots are no replicates of each other."""
    size = settings.array_blocks
    if size is None:
        proteins = spots.filter(kind="protein")
        blocks = proteins.group_by("block").agg(pl.col("protein").sort()).sort("block")
        contents, last = dict(blocks.iter_rows()), spots["block"][-1]
        size = next(
            step
            for step in range(1, last + 1)
            if last % step == 0
            and all(contents.get(n) == contents.get(n + step) for n in range(1, last - step + 1))
        )
        first = proteins.filter(pl.col("block") <= size)
        if size == last or first.is_empty():
            size = last
        elif first.group_by("protein").len().select(pl.median("len")).item() > 1:
            log.info(
                "%s: the layout repeats, so and is taken as %d arrays with a sample each; "
                "set `array_blocks` to %d if they had one sample",
                *(slide, last // size, last),
            )
        elif last // size <= 4:
            log.info("%s: the layout's %d repeats are taken as replicates", slide, last // size)
            size = last
        else:
            raise SpotwiseError(
                f"the layout repeats {last // size} times; set `array_blocks` to {size} if each "
                f"repeat had its own sample, or to {last} if they are replicates"
            )
    return spots.with_columns(array=(pl.col("block") - 1) // size + 1)


def _test(spots: pl.DataFrame, settings: ProteinSettings) -> pl.DataFrame:
    signal = pl.col("signal")
    negatives = spots.filter(kind="negative")["signal"].drop_nulls().to_numpy()
    if len(negatives) < _MIN_NEGATIVES or not np.ptp(negatives):
        raise SpotwiseError(
            f"array {spots['array'][0]} has {len(negatives)} usable negative controls, and needs "
            f"{_MIN_NEGATIVES} whose signals differ; check `negative` and `array_blocks`"
        )
    proteins = spots.group_by("protein", "kind", maintain_order=True).agg(
        pl.first("name"),
        spots=signal.count(),
        signal=signal.median(),
        # More than half of the spots must reach it, so a speck on one of two makes no hit.
        sure=signal.quantile(0.5, "lower"),
        highest=signal.max(),
        saturated=pl.col("saturated").any(),
    )
    tested = (proteins["kind"] == "protein").to_numpy()
    sure, highest = proteins["sure"].to_numpy(), proteins["highest"].to_numpy()
    signals = proteins["signal"].filter(tested).drop_nulls().to_numpy()
    # Buffer and glass do not show how much any printed protein binds, but the typical protein does.
    bare = spots["bare"].all() and len(signals) > 2 * _MIN_BELOW
    if bare := bare and np.median(signals) > np.quantile(negatives, 0.975):
        log.warning(
            "The only negative controls are buffer or empty, and most proteins are brighter, so "
            "hits are called against the typical protein; name true controls with `negative`."
        )
        negatives = signals
    level = float(np.median(negatives))
    lower = max(level - np.quantile(negatives, 0.16), _lower_spread(signals - level))
    offset = max(_OFFSET * (lower or negatives.std()) - level, 0)

    def logged(signals: Floats) -> Floats:
        """Faint signals have noise that adds, and brighter ones noise that multiplies."""
        return np.asarray(np.log(np.maximum((signals + offset) / (level + offset), 0.2)))

    spread, degrees = _spread(logged(negatives), logged(signals))
    if bare:
        spread = _lower_spread(logged(signals)) or spread
    z = logged(sure) / spread
    p = np.where(tested, stdtr(degrees, -z), np.nan)
    q = q_values(p)
    hit = (q <= settings.fdr) & (sure >= settings.min_fold * level)
    split = (z < _STRAY / 2) & (logged(highest) / spread > 2 * _STRAY) & tested
    flags = [pl.when("saturated").then(pl.lit("saturated"))]
    flags.append(pl.when(pl.Series(split)).then(pl.lit("discordant")))
    return (
        proteins.select(
            *("protein", "name", "kind", "spots", "signal"),
            negative=level,
            z=z,
            p_value=p,
            q_value=q,
            hit=hit,
            flags=pl.concat_str(flags, separator=",", ignore_nulls=True),
        )
        .fill_nan(None)
        .sort("p_value", nulls_last=True, maintain_order=True)
    )


def _spread(negatives: Floats, proteins: Floats) -> tuple[float, int]:
    """The SD of a spot that binds nothing, about 0, and its degrees of freedom.

    It is not divided among replicates, which share their protein's stickiness. Proteins that read
    below the controls bind nothing either, so they widen it if they scatter more.
    """
    typical = robust_sd(negatives) or negatives.std()
    kept = negatives[np.abs(negatives) <= _STRAY * typical]
    if len(kept) < 2 * _MIN_NEGATIVES or not np.ptp(kept):
        kept = negatives
    spread = max(kept.std(ddof=1), np.quantile(kept, 0.84), _lower_spread(proteins))
    return float(spread * np.sqrt(1 + 1.5 / len(kept))), len(kept) - 1


def _lower_spread(values: Floats) -> float:
    """The SD about 0 that the values below it show, if there are enough."""
    below = values[values < 0]
    return robust_sd(below) if len(below) >= _MIN_BELOW else 0.0
