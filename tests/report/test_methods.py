import re
from dataclasses import replace
from typing import get_args

import pytest

from spotwise.formats.results.provenance import Record
from spotwise.report.sections.citations import CITATIONS, references
from spotwise.report.sections.methods import RunFacts, methods_text
from spotwise.settings.cluster import ClusterSettings
from spotwise.settings.expression import BetweenSettings, NormalizeSettings
from spotwise.settings.image import SegmentSettings
from spotwise.settings.model import CombineSettings, DifferentialSettings
from spotwise.settings.ontology import EnrichSettings

SECTIONS = {
    "segment": [SegmentSettings],
    "normalize": [NormalizeSettings],
    "combine": [BetweenSettings, CombineSettings],
    "differential": [DifferentialSettings],
    "cluster": [ClusterSettings],
    "enrich": [EnrichSettings],
}
RATIOS = RunFacts(ratios=True, scans=True, tables=False, fdr=0.1, go_release="release 7")
SIGNALS = RunFacts(ratios=False, scans=False, tables=True, fdr=0.05)


def record(command, *arguments, version="1.0", **changed):
    defaults = {
        k: v for section in SECTIONS.get(command, ()) for k, v in section().model_dump().items()
    }
    return Record(command, arguments, defaults | changed, {"spotwise": version, "numpy": "2.2"}, {})


def test_the_paragraph_has_the_settings_and_versions_that_were_used():
    records = [
        record("cluster", method="hierarchical", linkage="ward", k=4),
        record("enrich", "--ontology=go.obo", test="elim", correction="permutation"),
        record("normalize", within="loess", span=0.45),
        record("normalize", within="loess", span=0.45, version="1.1"),
        record("differential"),
    ]
    text = methods_text(records, RATIOS)
    assert text.startswith("Data were analysed with spotwise 1.0 and 1.1 (NumPy 2.2). Log2 ratios")
    assert text.count("by global loess") == 1
    for words in ("span 0.45", "ward linkage, k = 4", "rate of 10%", "release 7", "1,000 random"):
        assert words in text
    cited = [reference.split()[0] for reference in references(text)]
    assert cited == ["Alexa", "Ashburner", "Benjamini", "Cleveland", "Eisen", "Smyth", "Yang"]


def test_what_was_not_done_is_not_cited():
    records = [record("normalize"), record("combine"), record("enrich", correction="bonferroni")]
    text = methods_text([*records, record("grid")], SIGNALS)
    assert references(text) == []
    assert not re.search("loess|dye|Ontology|by hand", text)
    assert "by hand" in methods_text([record("grid", "--corrections=c.tsv")], SIGNALS)


@pytest.mark.parametrize("facts", [RATIOS, SIGNALS])
def test_every_choice_has_its_words_and_every_citation_its_paper(facts):
    for command, sections in SECTIONS.items():
        for name, field in (item for section in sections for item in section.model_fields.items()):
            for choice in get_args(field.annotation):
                if isinstance(choice, str):
                    text = methods_text([record(command, "--ontology=x", **{name: choice})], facts)
                    cited = re.findall(r"[(;] ?([A-Z][^(;)]* \d{4})", text)
                    assert set(cited) <= CITATIONS.keys()


def test_the_paragraph_counts_the_slides_that_were_left_out():
    def text(**counts):
        return methods_text([record("check")], replace(RATIOS, **counts))

    assert re.search("The 5 slides were checked .* none was left out.$", text(slides=5))
    assert "and 2 were left out. On one slide" in text(slides=5, failed=2, partly_used=1)
