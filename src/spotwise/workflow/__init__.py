"""What the Snakemake rules need in Python, kept here so that it is typed and tested."""

BRIEF = "SPOTWISE_BRIEF"
"""The variable by which `spotwise run` asks for its own progress in place of Snakemake's output."""
