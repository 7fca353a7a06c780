from spotwise.assays.chip.settings import ChipSettings

GENOME = genome_arguments(settings.chip)


rule chip:
    """Find the bound regions."""
    input:
        **settings.chip.files,
        ratios=settings.matrix.file if settings.matrix else NORMALIZED,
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
        arguments=dict(
            **GENOME,
            settings=part(settings.chip, ChipSettings),
            genes=settings.chip.genes,
        ),
        code=CODE,
        sources=checksums(
            [
                *settings.chip.files.values(),
                *GENOME["positions"],
                settings.matrix and settings.matrix.file,
            ]
        ),
        folder=subpath(output.probes, parent=True),
    run:
        call("chip", locals(), output=params.folder)


SECTION_OUTPUTS += rules.chip.output
