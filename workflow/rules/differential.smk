rule test_contrast:
    """Test each gene for a difference between samples."""
    input:
        tables=NORMALIZED or EXPRESSION,
        # A swapped slide stops the merge, and so every contrast, with one message.
        merged=EXPRESSION,
    output:
        genes="results/differential/{contrast}.tsv",
        record="results/provenance/differential/{contrast}.json",
    log:
        "logs/differential/{contrast}.log",
    conda:
        "../envs/spotwise.yaml"
    resources:
        mem_mb=memory(3),
        runtime=minutes(0.01),
    params:
        spotwise=spotwise_command,
        flags=plan.differential_flags,
        code=code_checksum("differential"),
    shell:
        "{params.spotwise:q} differential {params.flags:q}"
        " --output={output.genes:q} {input.tables:q} >{log:q} 2>&1"


rule differential:
    input:
        plan.needs_contrasts,
        expand(rules.test_contrast.output, contrast=plan.contrasts),
