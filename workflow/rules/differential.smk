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
    threads: all_threads
    resources:
        mem_mb=memory(4),
        runtime=minutes(0.01),
    params:
        spotwise=spotwise_command,
        flags=plan.model_flags,
        code=code_checksum("model"),
    shell:
        "{params.spotwise:q} model {params.flags:q}"
        " --output={output.model:q} {input.tables:q} >{log:q} 2>&1"


TESTS_WITH = "contrast" if plan.slides else "differential"


rule test_contrast:
    """Test each gene for a difference between samples, or between groups of a matrix's columns."""
    input:
        table=rules.model_slides.output.model if plan.slides else EXPRESSION,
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
        spotwise=spotwise_command,
        command=TESTS_WITH,
        flags=plan.contrast_flags,
        code=code_checksum(TESTS_WITH),
    shell:
        "{params.spotwise:q} {params.command} {params.flags:q}"
        " --output={output.genes:q} {input.table:q} >{log:q} 2>&1"


rule differential:
    input:
        plan.needs_contrasts,
        expand(rules.test_contrast.output, contrast=plan.contrasts),
