from spotwise.assays.copy_number.settings import CopyNumberSettings

GENOME = genome_arguments(settings.copy_number)


rule copy_number:
    """Find gains and losses along the genome."""
    input:
        **settings.copy_number.files,
        ratios=settings.matrix.file if settings.matrix else NORMALIZED,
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
        arguments=dict(
            **GENOME,
            settings=part(settings.copy_number, CopyNumberSettings),
        ),
        code=CODE,
        sources=checksums(
            [
                *settings.copy_number.files.values(),
                *GENOME["positions"],
                settings.matrix and settings.matrix.file,
            ]
        ),
        folder=subpath(output.probes, parent=True),
    run:
        call("copy_number", locals(), output=params.folder)


SECTION_OUTPUTS += rules.copy_number.output
