from spotwise.project.assays.genome import (
    genome_flags,
    genome_sources,
    ratio_files,
)


rule copy_number:
    """Find gains and losses along the genome."""
    input:
        **plan.section_files("copy_number"),
        ratios=ratio_files(plan, NORMALIZED),
        checked=CHECKED,
        history=HISTORY,
    output:
        segments="results/copy_number/segments.tsv",
        seg="results/copy_number/segments.seg",
        bed="results/copy_number/changes.bed",
        probes="results/copy_number/probes.tsv",
        record="results/provenance/copy_number.json",
    log:
        "logs/copy_number.log",
    conda:
        "../../envs/spotwise.yaml"
    resources:
        mem_mb=memory(40),
        runtime=minutes(0.02),
    params:
        spotwise=spotwise_command,
        flags=lambda wildcards: genome_flags(plan),
        code=code_checksum("copy_number"),
        sources=genome_sources(plan),
        folder=subpath(output.probes, parent=True),
    shell:
        "{params.spotwise:q} copy-number {params.flags:q}"
        " --output={params.folder:q} -- {input.ratios:q} >{log:q} 2>&1"


SECTION_OUTPUTS += rules.copy_number.output
