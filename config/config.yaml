# The settings of the project in this folder. With no sample sheet, the simulated experiment runs.
# These are the usual keys, and docs/config.md has all. Remove `# ` from a line to set it.

## The sample sheet, with a row for each slide. config/README.md explains its columns.
# samples: config/samples.tsv

## The GAL file that says what was printed where. Without one, the blocks are found and genes are
## named by position, such as 3-1-12.
# layout: layout.gal

## The sample that the others are compared with. Not needed if just one is on every slide.
# reference: pool

## Comparisons to test. Without this key, each replicated sample is tested against the reference.
# contrasts: {knockout: mutant - wt}

## Test clusters and contrasts for GO terms. Name `ontology` and `annotations` to work offline.
# go: {organism: yeast}

## Clusterings, under names of your choice. `auto` finds the number of clusters itself.
# clusters: {auto: {}, six: {method: kmeans, k: 6}}

## What the report shows. This key stays even if empty: Snakemake reads no file of comments alone.
report:
#   fdr: 0.05
