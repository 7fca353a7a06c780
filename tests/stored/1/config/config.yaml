samples: config/samples.tsv
layout: layout.gal
reference: pool
contrasts: {early: t000 - pool}
go: {ontology: go-basic.obo, annotations: sgd.gaf.gz, test: elim, exclude_evidence: IEA}
scan: {polarity: bright}
grid: {arrays: 2x1, turn: 90}
normalize: {background: normexp, offset: 50, within: print_tip_loess, between: scale}
clusters:
  auto:
  six: {method: kmeans, k: 6}
report: {fdr: 0.1}
