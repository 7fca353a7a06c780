usage:
  mandatory-flags:
    desc: Install spotwise beside Snakemake first, with `pip install .` in a clone. It plans the run.
    flags: []
  software-stack-deployment:
    conda: true
    singularity: false
    singularity+conda: false
  report: false
