from spotwise.project.assays.genome import (
    genome_flags,
    genome_sources,
    ratio_files,
)


rule chip:
    """Find the bound regions."""
    input:
        **plan.section_files("chip"),
        ratios=ratio_files(plan, NORMALIZED),
        checked=CHECKED,
        history=HISTORY,
    output:
        regions="results/chip/regions.tsv",
        bed="results/chip/regions.bed",
        probes="results/chip/probes.tsv",
        record="results/provenance/chip.json",
    log:
        "logs/chip.log",
    conda:
        "../../envs/spotwise.yaml"
    resources:
        mem_mb=memory(40),
        runtime=minutes(0.02),
    params:
        spotwise=spotwise_command,
        flags=lambda wildcards: genome_flags(plan),
        code=code_checksum("chip"),
        sources=genome_sources(plan),
        folder=subpath(output.probes, parent=True),
    shell:
        "{params.spotwise:q} chip {params.flags:q}"
        " --output={params.folder:q} -- {input.ratios:q} >{log:q} 2>&1"


SECTION_OUTPUTS += rules.chip.output
