from spotwise.workflow.flags import setting_flags


rule fingerprint:
    """Cluster the clones into genes, and match those to known sequences."""
    input:
        **plan.section_files("fingerprint"),
        history=HISTORY,
    output:
        clones="results/fingerprint/clones.tsv",
        genes="results/fingerprint/genes.tsv",
        oligos="results/fingerprint/oligos.tsv",
        fingerprints="results/fingerprint/fingerprints.tsv",
        record="results/provenance/fingerprint.json",
    log:
        "logs/fingerprint.log",
    conda:
        "../../envs/spotwise.yaml"
    resources:
        mem_mb=memory(40),
        runtime=minutes(0.2),
    params:
        spotwise=spotwise_command,
        flags=lambda wildcards: setting_flags(
            plan.config.fingerprint, without=["signals"]
        ),
        code=code_checksum("fingerprint"),
        sources=plan.section_sources("fingerprint"),
        folder=subpath(output.clones, parent=True),
    shell:
        "{params.spotwise:q} fingerprint {params.flags:q}"
        " --output={params.folder:q} -- {input.signals:q} >{log:q} 2>&1"


SECTION_OUTPUTS += rules.fingerprint.output
