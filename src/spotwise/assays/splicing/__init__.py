"""Changes in splicing, and fusion candidates, from exon and junction probes."""
