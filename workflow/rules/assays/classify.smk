rule classify:
    """Learn the known classes, and predict the rest."""
    input:
        **plan.section_files("classify"),
        expression=EXPRESSION,
    output:
        predictions="results/classify/predictions.tsv",
        confusion="results/classify/confusion.tsv",
        features="results/classify/features.tsv",
        summary="results/classify/summary.tsv",
        record="results/provenance/classify.json",
    log:
        "logs/classify.log",
    conda:
        "../../envs/spotwise.yaml"
    resources:
        mem_mb=memory(20),
        runtime=minutes(1),
    params:
        spotwise=spotwise_command,
        flags=lambda wildcards: plan.section_flags("classify"),
        code=code_checksum("classify"),
        sources=plan.section_sources("classify"),
        folder=subpath(output.summary, parent=True),
    shell:
        "{params.spotwise:q} classify {params.flags:q} --exact"
        " --output={params.folder:q} -- {input.expression:q} >{log:q} 2>&1"


SECTION_OUTPUTS += rules.classify.output
