# Submits jobs to Slurm. To change it, copy this folder to config/profiles/slurm in your project.
__use_yte__: true
__definitions__:
  - from spotwise.workflow.slurm import status_command
executor: slurm
jobs: 100
# A job that ran out of memory or time asks for twice as much at each retry.
retries: 2
keep-going: true
rerun-incomplete: true
# Seconds for a shared file system to show a job's outputs.
latency-wait: 30
# sacct where Slurm keeps accounts, and otherwise squeue.
slurm-status-command: ?status_command()
# Most jobs take seconds.
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5

# Where your site needs them:
# default-resources:
#   slurm_account: my_lab
#   slurm_partition: short
