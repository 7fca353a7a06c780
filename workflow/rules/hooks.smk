# What happens before and after the jobs. This needs all the rules to have been defined.

catalogue = Catalogue(
    workflow.rules,
    rules.all.input,
    dict(slide=plan.slides, clustering=settings.clusters, contrast=plan.contrasts),
)
outcome = Outcome(
    plan,
    catalogue,
    known_targets=[rule.name for rule in workflow.rules if not rule.has_wildcards()],
    options=lambda: Options(
        workflow.dag_settings.targets, workflow.touch, on_cluster()
    ),
)

# Snakemake also reads the workflow in each job that it starts as a process.
if workflow.is_main_process:
    refuse_users_files(catalogue)
    # The logger plugin learns of the run by this record.
    logger.info("spotwise has checked the project.", extra={"outcome": outcome})


# A workflow that uses this one as a module may call these hooks from its own.
onstart:
    outcome.start()


onsuccess:
    outcome.finish(succeeded=True)


onerror:
    outcome.finish(succeeded=False)
