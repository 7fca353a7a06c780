INTENSITIES = "results/splicing/intensities.tsv" if plan.slides else EXPRESSION


if plan.slides:

    rule splicing_intensities:
        """Merge the slides into one value for each probe and sample."""
        input:
            normalized=NORMALIZED,
            checked=CHECKED,
        output:
            intensities=INTENSITIES,
            record="results/provenance/combine.json",
        log:
            "logs/combine.log",
        conda:
            "../../envs/spotwise.yaml"
        resources:
            mem_mb=memory(2),
            runtime=minutes(0.01),
        params:
            spotwise=spotwise_command,
            flags=plan.combine_flags,
            code=code_checksum("combine"),
        shell:
            "{params.spotwise:q} combine {params.flags:q}"
            " --output={output.intensities:q} {input.normalized:q} >{log:q} 2>&1"


rule splicing:
    """Test for changes in splicing, and find fusion candidates."""
    input:
        **({"file": INTENSITIES} | plan.section_files("splicing")),
        history=HISTORY,
    output:
        probes="results/splicing/probes.tsv",
        genes="results/splicing/genes.tsv",
        fusions="results/splicing/fusions.tsv",
        record="results/provenance/splicing.json",
    log:
        "logs/splicing.log",
    conda:
        "../../envs/spotwise.yaml"
    resources:
        mem_mb=memory(40),
        runtime=minutes(0.02),
    params:
        spotwise=spotwise_command,
        flags=lambda wildcards: plan.section_flags("splicing")
        + ([] if plan.config.splicing.file else ["--exact", f"--file={INTENSITIES}"]),
        code=code_checksum("splicing"),
        sources=plan.section_sources("splicing"),
        folder=subpath(output.probes, parent=True),
    shell:
        "{params.spotwise:q} splicing {params.flags:q} --output={params.folder:q} >{log:q} 2>&1"


SECTION_OUTPUTS += rules.splicing.output
