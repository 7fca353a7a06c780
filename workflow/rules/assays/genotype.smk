from spotwise.project.assays.genotype import genotype_flags, matrices, writes_vcf

GENOTYPE_VCF = ["results/genotype/calls.vcf"] if writes_vcf(plan.config) else []


rule genotype:
    """Call the genotypes."""
    input:
        **{
            key: path
            for key, path in plan.section_files("genotype").items()
            if key not in ("a", "b")
        },
        tables=matrices(plan.config) or SPOTS,
        checked=CHECKED,
        history=HISTORY,
    output:
        calls="results/genotype/calls.tsv",
        confidence="results/genotype/confidence.tsv",
        sites="results/genotype/sites.tsv",
        samples="results/genotype/samples.tsv",
        examples="results/genotype/examples.tsv",
        vcf=GENOTYPE_VCF,
        record="results/provenance/genotype.json",
    log:
        "logs/genotype.log",
    conda:
        "../../envs/spotwise.yaml"
    threads: all_threads
    resources:
        mem_mb=memory(5, extra=500),
        runtime=minutes(0.02),
    params:
        spotwise=spotwise_command,
        flags=lambda wildcards: genotype_flags(plan.config, plan.slides, GENOTYPE_VCF),
        code=code_checksum("genotype"),
        sources=plan.section_sources("genotype"),
        folder=subpath(output.calls, parent=True),
    shell:
        "{params.spotwise:q} genotype {params.flags:q} --details={params.folder:q}"
        " --output={output.calls:q} -- {input.tables:q} >{log:q} 2>&1"


SECTION_OUTPUTS += rules.genotype.output
