from spotwise.assays.protein.settings import ProteinSettings, result_names

PROTEIN_TABLES = result_names(
    bool(settings.protein.series or settings.protein.dilutions)
)


rule protein:
    """Find the hits, or reduce dilution series to one level a sample."""
    input:
        **settings.protein.files,
        tables=SPOTS,
        checked=CHECKED,
        history=HISTORY,
    output:
        **{name: f"results/protein/{name}.tsv" for name in PROTEIN_TABLES},
        record="results/provenance/protein.json",
    log:
        "logs/protein.log",
    conda:
        "../../envs/spotwise.yaml"
    resources:
        mem_mb=memory(10),
        runtime=minutes(0.05),
    params:
        arguments=dict(
            slides=slides_with(SPOT_TABLE),
            series=settings.protein.series,
            settings=part(settings.protein, ProteinSettings),
        ),
        code=CODE,
        sources=checksums(settings.protein.files.values()),
        folder=subpath(output.summary, parent=True),
    run:
        call("protein", locals(), verdicts=VERDICTS, output=params.folder)


SECTION_OUTPUTS += rules.protein.output
