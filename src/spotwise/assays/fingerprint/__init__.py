"""Oligonucleotide fingerprinting (Herwig et al. 1999): clones to genes and their abundance."""
