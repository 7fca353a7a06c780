rule model_slides:
    """Read and weigh the slides once, however many contrasts there are."""
    input:
        tables=NORMALIZED,
        checked=CHECKED,
    output:
        model="results/model.npz",
        record="results/provenance/model.json",
    log:
        "logs/model.log",
    conda:
        "../envs/spotwise.yaml"
    threads: merge_threads
    resources:
        mem_mb=memory(4),
        runtime=minutes(0.01),
    params:
        arguments=dict(
            slides=slides_with(NORMALIZED_TABLE),
            reference=settings.reference,
            between=part(settings.normalize, BetweenSettings),
            combine=settings.combine,
            settings=settings.differential,
        ),
        code=CODE,
    run:
        call("model", locals(), verdicts=VERDICTS, output=output.model)


BY_GROUPS = (
    dict(
        groups=project.groups,
        reference=settings.reference,
        settings=settings.differential,
        exact=True,
    )
    if settings.matrix
    else {}
)


rule test_contrast:
    """Test each gene for a difference between samples, or between groups of a matrix's columns."""
    input:
        table=rules.model_slides.output.model if plan.slides else EXPRESSION,
        forced=when_forced("differential"),
    output:
        genes="results/differential/{contrast}.tsv",
        record="results/provenance/differential/{contrast}.json",
    log:
        "logs/differential/{contrast}.log",
    conda:
        "../envs/spotwise.yaml"
    resources:
        mem_mb=memory(12),
        runtime=minutes(0.01),
    params:
        arguments=lambda wildcards: dict(
            contrast=plan.contrast(wildcards.contrast),
            **BY_GROUPS,
        ),
        code=CODE,
    run:
        if plan.slides:
            call("contrast", locals(), model=input.table, output=output.genes)
        else:
            call("differential", locals(), matrix=input.table, output=output.genes)


rule differential:
    input:
        plan.needs_contrasts,
        expand(rules.test_contrast.output, contrast=plan.contrasts),
