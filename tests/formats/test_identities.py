"""Ids that name no gene, controls, and layouts that contradict a table."""

import polars as pl

from spotwise.formats.identities import placeholder_ids


def test_words_for_nothing_and_dates_are_placeholders():
    words = [None, "", "NA", "n/a", "#N/A", "<NA>", "None", "null", "NaN", "---", "?", "0", "#REF!"]
    dates = ["1-Mar", "02-SEP", "Mar-01", "1-Mar-24", "2024-03-01", "2024-03-01 00:00:00"]
    assert placeholder_ids(pl.Series([*words, *dates, "3/1/2024", "01.03.2024"])).all()


def test_genes_that_resemble_placeholders_are_not():
    genes = ["nan", "NAT1", "MARCH1", "DEC1", "SEP15", "Oct-4", "1-2-3", "45352", "1007_s_at", "N"]
    assert not placeholder_ids(pl.Series(genes)).any()
