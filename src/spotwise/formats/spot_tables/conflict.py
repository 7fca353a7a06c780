"""Whether a layout contradicts the ids that a spot table has of its own.

The two may rightly differ throughout, as when the table has clones and the layout their genes.
So what counts is whether they can describe one print in one order.
"""

import polars as pl

from spotwise.formats.layouts.identities import placeholder_ids
from spotwise.formats.layouts.kinds import spot_kind
from spotwise.model import POSITION

_ENOUGH = 4
"""Spots from which a pattern of replicates, or of blanks and controls, says anything."""


def layout_conflict(table: pl.DataFrame, layout: pl.DataFrame) -> tuple[int, str | None]:
    """How many genes' ids differ, and a clause that says why the layout is wrong, if it is.

    Parameters
    ----------
    table
        The table's own `id` and `name`, with no nulls.
    layout
        `block row column id name kind` by the layout, for the same rows.
    """
    place = layout.select(pl.concat_str(POSITION, separator="-")).to_series()
    own_kind = table.select(spot_kind(pl.col("id"), pl.col("name"), pl.lit(""))).to_series()
    spots = pl.DataFrame(
        {
            "own": _key(table["id"], place),
            "own_name": _key(table["name"], place),
            "given": _key(layout["id"], place),
            "given_name": _key(layout["name"], place),
            "own_gene": own_kind == "gene",
            "given_gene": layout["kind"] == "gene",
        }
    )
    genes = spots.filter("own_gene", "given_gene").drop_nulls(["own", "given"])
    differ = int((genes["own"] != genes["given"]).sum())
    if not differ or _mostly_same(genes, "own", ["given", "given_name"]):
        return differ, None
    known = pl.concat([spots["given"], spots["given_name"]]).implode()
    if _most(genes["own"].unique().is_in(known)):
        return differ, "which has them at other positions"
    if _mostly_same(genes, "own_name", ["given", "given_name"]) or _counts_spots(table["id"]):
        return differ, None
    signs = [sign for sign in (_same_replicates(genes), _same_blanks(spots)) if sign is not None]
    if not all(signs):
        return differ, "whose replicates, controls or blanks lie elsewhere"
    # One arrayer gives all its prints one pattern, so that cannot vouch for ids of the same kind.
    if _same_form(genes, run="") or (not signs and _same_form(genes, run="+")):
        return differ, "which seems to be of another print"
    one_to_one = genes.n_unique(["own", "given"]) == min(
        genes["own"].n_unique(), genes["given"].n_unique()
    )
    if not signs and not one_to_one:
        return differ, "and nothing else shows that the two are of one print"
    return differ, None


def _key(words: pl.Series, place: pl.Series) -> pl.Series:
    """Null if it names nothing. Letter case and the zeros that a spreadsheet drops do not count."""
    keys = words.str.to_lowercase().str.replace(r"^0*(\d+)(\.0)?$", "$1")
    return keys.set(placeholder_ids(words) | (words == place), None)


def _most(marks: pl.Series) -> bool:
    return 2 * marks.sum() > len(marks)


def _mostly_same(genes: pl.DataFrame, own: str, given: list[str]) -> bool:
    """Each id counts once, and a name only if it is not a catch-all such as `EST`."""
    same = pl.any_horizontal(pl.col(own) == pl.col(name) for name in given).fill_null(False)
    particular = pl.col("own").n_unique().over(own) <= max(_ENOUGH, len(genes) // 100)
    shares = genes.with_columns(same=same & particular).group_by("own").agg(pl.mean("same"))
    return 2 * shares["same"].sum() >= len(shares)


def _counts_spots(ids: pl.Series) -> bool:
    """Programs that were given no layout number the spots."""
    return _most(ids.cast(pl.Int64, strict=False).diff() == 1)


def _same_replicates(genes: pl.DataFrame) -> bool | None:
    """Whether spots that share an id on one side share one on the other; None if that is untold.

    One way round is enough, since a gene may have several clones.
    """
    signs = []
    for one, other in (("own", "given"), ("given", "own")):
        groups = genes.group_by(one).agg(pl.len(), whole=pl.n_unique(other) == 1)
        repeated = groups.filter(pl.col("len") > 1)
        signs.append(_most(repeated["whole"]) if len(repeated) >= _ENOUGH else None)
    # Where one side's ids never repeat, it may be that side which names the clones.
    return True if any(signs) else None if None in signs else False


def _same_blanks(spots: pl.DataFrame) -> bool | None:
    """Whether the side with fewer blanks and controls has them where the other does."""
    own, given = ~spots["own_gene"], ~spots["given_gene"]
    fewer = min(own.sum(), given.sum())
    return 2 * (own & given).sum() > fewer if fewer >= _ENOUGH else None


def _same_form(genes: pl.DataFrame, run: str) -> bool:
    """Whether most ids of both sides have the same order of letters, digits and marks.

    With `run` as `+`, the number of letters or digits in a row does not count.
    """
    forms = genes.select(
        pl.col("own", "given").str.replace_all(f"[a-z]{run}", "a").str.replace_all(rf"\d{run}", "9")
    )
    own, given = (column.alias("form").value_counts() for column in forms)
    return 2 * own.join(given, "form").drop("form").min_horizontal().sum() > len(genes)
