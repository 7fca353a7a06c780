"""Serial analysis of gene expression (Velculescu et al. 1995): reads to tags, genes and tests."""
