from spotwise.assays.splicing.settings import SplicingSettings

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
            arguments=dict(
                slides=slides_with(NORMALIZED_TABLE),
                **MERGE,
            ),
            code=CODE,
        run:
            call("combine", locals(), verdicts=VERDICTS, output=output.intensities)


rule splicing:
    """Test for changes in splicing, and find fusion candidates."""
    input:
        **({"file": INTENSITIES} | settings.splicing.files),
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
        arguments=dict(
            probes=settings.splicing.probes,
            settings=part(settings.splicing, SplicingSettings),
            exact=not settings.splicing.file,
        ),
        code=CODE,
        sources=checksums(settings.splicing.files.values()),
        folder=subpath(output.probes, parent=True),
    run:
        call("splicing", locals(), file=input.file, output=params.folder)


SECTION_OUTPUTS += rules.splicing.output
