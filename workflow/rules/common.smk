# A rule's params hold what its result depends on: `flags` (settings), `code` and `sources`
# (checksums). The last two reach no command; they are there for Snakemake to notice a change.
# No output is a `directory()`, which Snakemake would delete with any files of the user's in it.

import gc
import sys

from snakemake.logging import logger
from snakemake.settings.types import DeploymentMethod

# Imports and planning make many objects and little garbage.
gc.set_threshold(200_000)

try:
    from spotwise.workflow.catalogue import Catalogue
    from spotwise.workflow.keeper import Keeper, refuse_users_files
    from spotwise.workflow.launch import drop_rate_limit, job_command
    from spotwise.workflow.outcome import Outcome
    from spotwise.workflow.plan import COMPARISON, EXPRESSION, PROCESSES, make_plan
    from spotwise.workflow.progress import Screen
    from spotwise.workflow.resources import input_mb, memory, minutes, threads_for
    from spotwise.workflow.state import code_checksum, history
    from spotwise.workflow.wildcards import none_of, one_of
except ModuleNotFoundError as error:
    sys.exit(f"error: {error}. Install spotwise beside Snakemake, or run `make setup`.")

# There is no `configfile:`, since Snakemake's reader lets a repeated key pass and guesses types.
if workflow.modifier.is_main_snakefile():
    plan = make_plan(
        workflow.overwrite_configfiles,
        workflow.config_settings.config if workflow.overwrite_configfiles else config,
    )
    outcome = Outcome(workflow, plan)
    logger.addHandler(outcome)
    screen = Screen(workflow)
    screen.attach(logger)
else:
    # As a module. Any config/config.yaml may well be the other workflow's.
    plan = make_plan([], config, own_config=not config)
    outcome = None

HISTORY = history()
SECTION_OUTPUTS = []
SLIDES_TO_DO = set(plan.slides)


def spotwise_command(wildcards, output, threads):
    """Snakemake does not track a parameter that takes `threads`, so moving Python reruns nothing."""
    in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    return job_command(output.record, threads, conda=in_conda)


def each(patterns, slides):
    """Like `expand`, but as a function: Snakemake hashes a named list once for each of its files."""
    paths = expand(patterns, slide=slides)
    return (lambda wildcards: paths) if paths else []


def on_cluster():
    return workflow.remote_exec or workflow.non_local_exec


def slide_threads(wildcards):
    """On one computer a core a slide is the most efficient, so only spare cores are shared out."""
    if on_cluster():
        return threads_for(plan.slide_mb(wildcards), 100)
    return max(1, workflow.cores // max(1, len(SLIDES_TO_DO)))


def all_threads(wildcards, input):
    return (
        threads_for(input_mb(wildcards, input), 5) if on_cluster() else workflow.cores
    )


wildcard_constraints:
    slide="[^/]+",
    clustering="[^/]+",
    contrast="[^/]+",


# A workflow that uses this one as a module may call these hooks from its own.
onstart:
    if outcome:
        outcome.started()
        drop_rate_limit(workflow.scheduler)
        SLIDES_TO_DO.intersection_update(
            job.wildcards.get("slide") for job in workflow.dag.needrun_jobs()
        )
    if not workflow.touch:
        keeper.start()


onsuccess:
    if not workflow.touch:
        keeper.finish(succeeded=True)
    if outcome:
        screen.close()
        outcome.succeeded()


onerror:
    if outcome:
        screen.close()
    try:
        if not workflow.touch:
            keeper.finish(succeeded=False)
    finally:
        if outcome:
            outcome.stopped()
