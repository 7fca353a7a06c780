"""What the Snakemake rules need in Python, kept here so that it is typed and tested."""
