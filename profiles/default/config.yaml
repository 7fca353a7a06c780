# Snakemake's options for plain `snakemake` and `spotwise run`. The command line overrides them.
cores: all
# Jobs share one pool of workers. Without this, each would start a Snakemake of its own.
force-use-threads: true
# A run ends with its jobs' warnings, or the cause of each failure.
logger: spotwise
# One bad scan does not keep the others from being measured.
keep-going: true
rerun-incomplete: true
# The jobs are many and alike, so solving for the best order costs more than it saves.
scheduler: greedy
# Before each job, Snakemake would look at the inputs of all that are waiting.
scheduler-subsample: 32
