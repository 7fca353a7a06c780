from spotwise.settings.classify import ClassifySettings


rule classify:
    """Learn the known classes, and predict the rest."""
    input:
        **settings.classify.files,
        expression=EXPRESSION,
    output:
        predictions="results/classify/predictions.tsv",
        confusion="results/classify/confusion.tsv",
        features="results/classify/features.tsv",
        summary="results/classify/summary.tsv",
        record="results/provenance/classify.json",
    log:
        "logs/classify.log",
    conda:
        "../../envs/spotwise.yaml"
    resources:
        mem_mb=memory(20),
        runtime=minutes(1),
    params:
        arguments=dict(
            labels=settings.classify.labels,
            settings=part(settings.classify, ClassifySettings),
            exact=True,
        ),
        code=CODE,
        sources=checksums(settings.classify.files.values()),
        folder=subpath(output.summary, parent=True),
    run:
        call("classify", locals(), matrix=input.expression, output=params.folder)


SECTION_OUTPUTS += rules.classify.output
