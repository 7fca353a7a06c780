from spotwise.project.assays.protein import protein_outputs, slide_flags


rule protein:
    """Find the hits, or reduce dilution series to one level a sample."""
    input:
        **plan.section_files("protein"),
        tables=SPOTS,
        checked=CHECKED,
        history=HISTORY,
    output:
        **protein_outputs(plan.config.sections["protein"]),
        record="results/provenance/protein.json",
    log:
        "logs/protein.log",
    conda:
        "../../envs/spotwise.yaml"
    resources:
        mem_mb=memory(10),
        runtime=minutes(0.05),
    params:
        spotwise=spotwise_command,
        flags=lambda wildcards: plan.section_flags("protein") + slide_flags(plan.slides),
        code=code_checksum("protein"),
        sources=plan.section_sources("protein"),
        folder=subpath(output.summary, parent=True),
    shell:
        "{params.spotwise:q} protein {params.flags:q} --output={params.folder:q}"
        " -- {input.tables:q} >{log:q} 2>&1"


SECTION_OUTPUTS += rules.protein.output
