"""Clusters to known sequences, by the oligos that each sequence should bind."""

import numpy as np
import polars as pl

from spotwise.model import Floats
from spotwise.threads import chunks

_FOREIGN = 0.1
"""The share of a cluster's oligos that its own gene's sequence is expected to lack."""
_MAX_E = 0.01
_RIVAL = np.log(20)
"""Another gene is named too, unless the best is this much likelier."""


def predict_fingerprints(sequences: pl.Series, oligos: pl.Series) -> Floats:
    """Sequences by oligos: 1 where either strand holds the oligo."""
    other = oligos.str.reverse().str.replace_many(list("ACGT"), list("TGCA"))
    words = pl.DataFrame({"word": pl.concat([oligos, other]), "oligo": [*range(len(oligos))] * 2})
    found = sequences.str.extract_many(words["word"].unique().to_list(), overlapping=True)
    pairs = found.to_frame("word").with_row_index().explode("word").join(words, "word")
    predicted = np.zeros((len(sequences), len(oligos)), np.float32)
    predicted[pairs["index"], pairs["oligo"]] = 1
    return predicted


def match_clusters(consensus: Floats, known: pl.DataFrame, oligos: pl.Series) -> pl.DataFrame:
    """`gene transcript matched_oligos e_value` for each row of 0 and 1; null if nothing matches.

    The score is how much likelier the cluster's oligos are as a draw from the sequence's than from
    the library's, so a clone may be any part of a sequence, and a long sequence gains nothing.
    """
    predicted = predict_fingerprints(known["sequence"], oligos)
    rates = consensus.mean(axis=0) + 1 / len(consensus)
    cover = np.maximum(predicted @ rates / rates.sum(), 1e-3)
    gain = np.log1p((1 - _FOREIGN) / _FOREIGN / cover)
    rows: list[tuple[object, ...]] = [(None,) * 4] * len(consensus)
    for part in chunks(len(consensus), 256):
        common = consensus[part] @ predicted.T
        scores = common * gain + consensus[part].sum(axis=1, keepdims=True) * np.log(_FOREIGN)
        e_values = len(known) * np.exp(-scores.max(axis=1).astype(float).clip(0))
        for row in np.flatnonzero(e_values <= _MAX_E):
            best = int(scores[row].argmax())
            genes = known["gene"].filter(scores[row] >= scores[row, best] - _RIVAL).unique().sort()
            match = known["transcript"][best], int(common[row, best]), e_values[row]
            rows[part.start + row] = (",".join(genes), *match)
    schema = {"gene": str, "transcript": str, "matched_oligos": int, "e_value": float}
    return pl.DataFrame(rows, schema, orient="row")
