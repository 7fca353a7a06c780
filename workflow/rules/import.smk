rule import_slide:
    """Read the spot table that another program made of a slide."""
    input:
        tables=plan.files,
        layout=plan.layout,
        history=HISTORY,
    output:
        spots="results/slides/{slide}/spots.tsv",
        record="results/provenance/import/{slide}.json",
    log:
        "logs/import/{slide}.log",
    wildcard_constraints:
        slide=one_of(plan.imported),
    group:
        "slide"
    conda:
        "../envs/spotwise.yaml"
    resources:
        mem_mb=memory(15, plan.slide_mb),
        runtime=minutes(0.02, plan.slide_mb),
    params:
        spotwise=spotwise_command,
        flags=plan.import_flags,
        code=code_checksum("import_"),
        sources=plan.import_sources,
    shell:
        "{params.spotwise:q} import --keep-conflict {params.flags:q}"
        " --output={output.spots:q} -- {input.tables:q} >{log:q} 2>&1"


if plan.config.matrix:

    rule import_matrix:
        """Read a finished matrix as log2 values."""
        input:
            matrix=plan.config.matrix.file,
            history=HISTORY,
        output:
            expression=EXPRESSION,
            record="results/provenance/import.json",
        log:
            "logs/import.log",
        conda:
            "../envs/spotwise.yaml"
        resources:
            mem_mb=memory(15),
            runtime=minutes(0.02),
        params:
            spotwise=spotwise_command,
            flags=plan.matrix_flags,
            code=code_checksum("import_matrix"),
            sources=plan.matrix_sources,
        shell:
            "{params.spotwise:q} import-matrix {params.flags:q}"
            " --output={output.expression:q} -- {input.matrix:q} >{log:q} 2>&1"
