# Submits jobs to Slurm. To change it, copy this folder to config/profiles/slurm in your project.
executor: slurm
jobs: 100
# A job that ran out of memory or time asks for twice as much at each retry.
retries: 2
keep-going: true
rerun-incomplete: true
# Seconds for a shared file system to show a job's outputs.
latency-wait: 30
# Unlike sacct, squeue also works where Slurm keeps no accounts.
slurm-status-command: squeue
# Most jobs take seconds.
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5

# Where your site needs them:
# default-resources:
#   slurm_account: my_lab
#   slurm_partition: short
