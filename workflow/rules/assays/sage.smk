from spotwise.project.assays.sage import sage_flags, sage_sources


rule sage:
    """Count the tags of each library, map them to genes and compare the libraries."""
    input:
        libraries=list(plan.config.sage.libraries),
        transcripts=plan.config.sage.transcripts or [],
        history=HISTORY,
    output:
        libraries="results/sage/libraries.tsv",
        tags="results/sage/tags.tsv",
        transcripts="results/sage/transcripts.tsv",
        counts="results/sage/counts.tsv",
        differential="results/sage/differential.tsv",
        expression=EXPRESSION,
        record="results/provenance/sage.json",
    log:
        "logs/sage.log",
    conda:
        "../../envs/spotwise.yaml"
    resources:
        mem_mb=memory(60),
        runtime=minutes(0.02),
    params:
        spotwise=spotwise_command,
        flags=lambda wildcards: sage_flags(plan.config, plan.project.samples),
        code=code_checksum("sage"),
        sources=sage_sources(plan.config),
        folder=subpath(output.tags, parent=True),
    shell:
        "{params.spotwise:q} sage {params.flags:q} --expression={output.expression:q}"
        " --output={params.folder:q} -- {input.libraries:q} >{log:q} 2>&1"


SECTION_OUTPUTS += rules.sage.output
