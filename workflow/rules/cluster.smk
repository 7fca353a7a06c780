rule cluster_genes:
    """Group the genes whose expression moves together."""
    input:
        expression=EXPRESSION,
    output:
        clusters="results/clusters/{clustering}/clusters.tsv",
        quality="results/clusters/{clustering}/quality.tsv",
        heatmap="results/clusters/{clustering}/heatmap.tsv",
        record="results/provenance/cluster/{clustering}.json",
    log:
        "logs/cluster/{clustering}.log",
    conda:
        "../envs/spotwise.yaml"
    threads: all_threads
    resources:
        mem_mb=memory(50),
        runtime=minutes(1),
    params:
        spotwise=spotwise_command,
        flags=plan.cluster_flags,
        code=code_checksum("cluster"),
        folder=subpath(output.clusters, parent=True),
    shell:
        "{params.spotwise:q} cluster --exact --allow-few {params.flags:q}"
        " --output={params.folder:q} {input.expression:q} >{log:q} 2>&1"


rule compare:
    """Set the clusterings side by side, and score them against any known labels."""
    input:
        clusters=expand(rules.cluster_genes.output.clusters, clustering=plan.compared),
        quality=expand(rules.cluster_genes.output.quality, clustering=plan.compared),
        known=plan.known_labels,
    output:
        table=COMPARISON,
        plot="results/comparison/comparison.svg",
        record="results/provenance/compare.json",
    log:
        "logs/compare.log",
    localrule: True
    conda:
        "../envs/spotwise.yaml"
    params:
        spotwise=spotwise_command,
        flags=plan.compare_flags,
        code=code_checksum("compare"),
        sources=plan.compare_sources,
        folders=lambda wildcards, input: [Path(path).parent for path in input.clusters],
        folder=subpath(output.table, parent=True),
    shell:
        "{params.spotwise:q} compare {params.flags:q}"
        " --output={params.folder:q} {params.folders:q} >{log:q} 2>&1"


rule cluster:
    input:
        expand(rules.cluster_genes.output, clustering=plan.config.clusters),
