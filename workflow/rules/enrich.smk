if plan.fetched:

    # No checksum of code here: an upgrade must not bring in another release of GO unasked.
    rule fetch_go:
        """Download the ontology and the organism's annotations, or take them from the cache."""
        output:
            **plan.fetched,
            record="results/provenance/fetch_go.json",
        log:
            "logs/fetch_go.log",
        localrule: True
        conda:
            "../envs/spotwise.yaml"
        params:
            spotwise=spotwise_command,
            organism=plan.config.go.organism,
            folder=subpath(output.ontology, parent=True),
        shell:
            "{params.spotwise:q} fetch-go --output={params.folder:q} {params.organism:q}"
            " 2>&1 | tee {log:q} >&2"


rule enrich_clusters:
    """Test each cluster for GO terms, against the annotated genes that were measured."""
    input:
        unpack(plan.go_files),
        clusters=rules.cluster_genes.output.clusters,
    output:
        terms="results/enrichment/{clustering}.tsv",
        names="results/enrichment/names/{clustering}.tsv",
        summary="results/enrichment/summary/{clustering}.tsv",
        record="results/provenance/enrich/{clustering}.json",
    log:
        "logs/enrich/{clustering}.log",
    conda:
        "../envs/spotwise.yaml"
    resources:
        mem_mb=memory(50),
        runtime=minutes(0.1),
    params:
        spotwise=spotwise_command,
        flags=plan.enrich_flags,
        code=code_checksum("enrich"),
        sources=plan.enrich_sources,
    shell:
        "{params.spotwise:q} enrich --exact {params.flags:q}"
        " --names={output.names:q} --summary={output.summary:q}"
        " --output={output.terms:q} {input.clusters:q} >{log:q} 2>&1"


rule enrich_contrast:
    """Test the genes that went up, and those that went down, for GO terms."""
    input:
        unpack(plan.go_files),
        genes=rules.test_contrast.output.genes,
    output:
        terms="results/enrichment/contrasts/{contrast}.tsv",
        summary="results/enrichment/contrasts/summary/{contrast}.tsv",
        record="results/provenance/enrich_contrast/{contrast}.json",
    log:
        "logs/enrich_contrast/{contrast}.log",
    conda:
        "../envs/spotwise.yaml"
    resources:
        mem_mb=memory(50),
        runtime=minutes(0.1),
    params:
        spotwise=spotwise_command,
        flags=plan.go_flags,
        code=code_checksum("enrich"),
        sources=plan.enrich_sources,
    shell:
        "{params.spotwise:q} enrich --exact {params.flags:q} --summary={output.summary:q}"
        " --output={output.terms:q} {input.genes:q} >{log:q} 2>&1"


rule slim:
    """Group the genes by broad process, with each one's mean profile."""
    input:
        unpack(plan.slim_files),
        expression=EXPRESSION,
    output:
        genes="results/slim/genes.tsv",
        profiles=PROCESSES,
        record="results/provenance/slim.json",
    log:
        "logs/slim.log",
    conda:
        "../envs/spotwise.yaml"
    resources:
        mem_mb=memory(50),
        runtime=minutes(0.1),
    params:
        spotwise=spotwise_command,
        flags=plan.slim_flags,
        code=code_checksum("slim"),
        sources=plan.slim_sources,
        folder=subpath(output.profiles, parent=True),
    shell:
        "{params.spotwise:q} slim --exact {params.flags:q}"
        " --output={params.folder:q} {input.expression:q} >{log:q} 2>&1"


rule enrich:
    input:
        plan.needs_gene_lists,
        expand(rules.enrich_clusters.output, clustering=plan.enrichments),
        expand(rules.enrich_contrast.output, contrast=plan.enriched_contrasts),
