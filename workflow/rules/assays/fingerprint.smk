rule fingerprint:
    """Cluster the clones into genes, and match those to known sequences."""
    input:
        **settings.fingerprint.files,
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
        arguments=dict(**settings.fingerprint.files),
        code=CODE,
        sources=checksums(settings.fingerprint.files.values()),
        folder=subpath(output.clones, parent=True),
    run:
        call("fingerprint", locals(), output=params.folder)


SECTION_OUTPUTS += rules.fingerprint.output
