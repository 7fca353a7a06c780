from spotwise.assays.genotype.settings import GenotypeSettings
from spotwise.assays.genotype.traits import matrices, writes_vcf

GENOTYPE_VCF = "results/genotype/calls.vcf" if writes_vcf(settings.genotype) else []


rule genotype:
    """Call the genotypes."""
    input:
        **{
            key: path
            for key, path in settings.genotype.files.items()
            if key not in ("a", "b")
        },
        tables=matrices(settings.genotype) or SPOTS,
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
        arguments=dict(
            slides=plan.slides or None,
            verdicts=VERDICTS,
            sites=settings.genotype.sites,
            sexes=settings.genotype.sexes,
            settings=part(settings.genotype, GenotypeSettings),
        ),
        code=CODE,
        sources=checksums(settings.genotype.files.values()),
        folder=subpath(output.calls, parent=True),
    run:
        call(
            "genotype",
            locals(),
            tables=input.tables,
            output=output.calls,
            details=params.folder,
            vcf=output.vcf or None,
        )


SECTION_OUTPUTS += rules.genotype.output
