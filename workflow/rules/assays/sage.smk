from spotwise.assays.sage.settings import SageSettings
from spotwise.assays.sage.traits import files_read, library_groups


rule sage:
    """Count the tags of each library, map them to genes and compare the libraries."""
    input:
        libraries=list(settings.sage.libraries),
        transcripts=settings.sage.transcripts or [],
        history=HISTORY,
    output:
        libraries="results/sage/libraries.tsv",
        tags="results/sage/tags.tsv",
        transcripts="results/sage/transcripts.tsv",
        counts="results/sage/counts.tsv",
        differential="results/sage/differential.tsv",
        expression=EXPRESSION,
        record="results/provenance/sage.json",
    log:
        "logs/sage.log",
    conda:
        "../../envs/spotwise.yaml"
    resources:
        mem_mb=memory(60),
        runtime=minutes(0.02),
    params:
        arguments=dict(
            transcripts=settings.sage.transcripts,
            groups=library_groups(settings.sage, project.samples) or None,
            reference=settings.reference,
            settings=part(settings.sage, SageSettings),
        ),
        code=CODE,
        sources=checksums(files_read(settings.sage)),
        folder=subpath(output.tags, parent=True),
    run:
        call(
            "sage",
            locals(),
            libraries=input.libraries,
            expression=output.expression,
            output=params.folder,
        )


SECTION_OUTPUTS += rules.sage.output
