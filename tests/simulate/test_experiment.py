from pathlib import Path

import numpy as np
import polars as pl
import pytest

from spotwise.formats.go.annotations import read_annotations
from spotwise.formats.go.obo import read_obo
from spotwise.ontology.annotate import annotate
from spotwise.simulate.experiment import REFERENCE, simulate_experiment

GO = Path(__file__).parents[2] / "sample_data" / "go"


@pytest.fixture(scope="module")
def experiment():
    return simulate_experiment(pl.read_csv(GO / "genes.tsv", separator="\t"))


def test_each_gene_is_printed_in_two_blocks(experiment):
    spots = experiment.slides[0].layout.spots
    blocks = spots.filter(kind="gene").group_by("id").agg(pl.col("block").n_unique(), pl.len())
    assert sorted(blocks.rows()) == [(gene, 2, 2) for gene in sorted(experiment.genes["gene"])]
    assert all(slide.layout.spots.equals(spots) for slide in experiment.slides)


def test_slides_carry_their_sample_in_the_stated_dye_under_a_dye_bias(experiment):
    assert REFERENCE in experiment.samples["cy5"]
    for (_, cy3, cy5), slide in zip(experiment.samples.rows(), experiment.slides, strict=True):
        expected = pl.col(cy5) if cy3 == REFERENCE else -pl.col(cy3)
        spots = slide.truth.with_columns(gene=slide.layout.spots["id"])
        spots = spots.join(experiment.expression, on="gene").select(
            bias=pl.col("log2_ratio") - expected, a=(pl.col("red") * pl.col("green")).log(2) / 2
        )
        bias, a = spots.to_numpy().T
        assert np.corrcoef(a, bias)[0, 1] > 0.7
        assert np.std(bias - np.polyval(np.polyfit(a, bias, 3), a)) < 0.12


def test_modules_have_distinct_profiles_and_the_rest_is_flat(experiment):
    values = experiment.expression.drop("gene").to_numpy()
    module = experiment.genes["module"].to_numpy()
    means = np.array([values[module == number].mean(axis=0) for number in range(1, 7)])
    assert np.corrcoef(means)[np.triu_indices(6, 1)].max() < 0.7
    assert values[module == 0].std() < 0.15 < 0.6 < means.std(axis=1).min()


def test_a_module_is_exactly_the_genes_of_its_term(experiment):
    annotations = read_annotations(GO / "sgd-subset.gaf")
    annotated = annotate(annotations, read_obo(GO / "go-subset.obo"))
    orfs = dict(annotations.select("id", "synonyms").rows())
    ids = annotated.genes.sort("row")["id"]
    for module, term, name, size in experiment.modules.rows():
        found = annotated.terms.filter(term=term)
        members = ids.filter(annotated.member.toarray()[:, found["index"].item()])
        assert {orfs[id_] for id_ in members} == set(experiment.genes.filter(module=module)["gene"])
        assert found["name"].item() == name
        assert 25 <= size <= 80
