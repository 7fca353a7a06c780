"""Enrichment by goatools: `goatools_script.py CLUSTERS OBO GAF OUTPUT`."""

import csv
import sys
from pathlib import Path

from goatools.anno.gaf_reader import GafReader
from goatools.go_enrichment import GOEnrichmentStudy
from goatools.obo_parser import GODag
from scipy.stats import false_discovery_control


def main(clusters: str, obo: str, gaf: str, output: str) -> None:
    with Path(clusters).open() as file:
        labels = {row["gene"]: row["cluster"] for row in csv.DictReader(file, delimiter="\t")}
    graph = GODag(obo, optional_attrs={"relationship"})
    # As in go-basic.obo, no link leaves its namespace.
    for term in graph.values():
        wholes = term.relationship.get("part_of", set())
        wholes -= {whole for whole in wholes if whole.namespace != term.namespace}
    studies = [
        GOEnrichmentStudy(
            labels.keys() & terms.keys(),
            terms,
            graph,
            relationships={"part_of"},
            methods=["fdr_bh"],
            alternative="greater",
        )
        # One study for each namespace, of the genes that are annotated in it.
        for terms in GafReader(gaf).get_ns2assc().values()
    ]
    with Path(output).open("w") as file:
        print("cluster\tterm\tcount\tterm_size\tp_value\tq_value", file=file)
        for cluster in sorted(set(labels.values()) - {"0"}):
            genes = {gene for gene in labels if labels[gene] == cluster}
            rows = [row for study in studies for row in study.get_pval_uncorr(genes & study.pop)]
            q_values = false_discovery_control([row.p_uncorrected for row in rows])
            for row, q_value in zip(rows, q_values, strict=True):
                cells = row.GO, row.study_count, row.pop_count, row.p_uncorrected, q_value
                print(cluster, *cells, sep="\t", file=file)


if __name__ == "__main__":
    main(*sys.argv[1:])
