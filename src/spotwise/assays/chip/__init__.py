"""ChIP-chip: enrichment over input to bound regions."""
