"""Genotypes of SNPs and indels from the intensities of their two alleles."""
