rule report:
    """One page on all that this project allows."""
    input:
        samples=plan.config.samples if plan.slides else [],
        grids=expand(rules.grid_slide.output, slide=plan.scanned),
        measured=expand(rules.quantify_slide.output, slide=plan.scanned),
        imported=expand(rules.import_slide.output, slide=plan.imported),
        normalized=NORMALIZED,
        merged=rules.combine.output if plan.merges else [],
        expression=EXPRESSION if plan.has_expression else [],
        sections=SECTION_OUTPUTS,
        contrasts=expand(rules.test_contrast.output, contrast=plan.contrasts),
        clusters=expand(rules.cluster_genes.output, clustering=plan.clusterings),
        comparison=COMPARISON if plan.compares else [],
        terms=expand(rules.enrich_clusters.output, clustering=plan.enrichments),
        contrast_terms=expand(
            rules.enrich_contrast.output, contrast=plan.enriched_contrasts
        ),
        processes=rules.slim.output if plan.slims else [],
    output:
        page="results/report.html",
        record="results/provenance/report.json",
    log:
        "logs/report.log",
    conda:
        "../envs/spotwise.yaml"
    threads: all_threads
    resources:
        mem_mb=memory(1),
        runtime=minutes(0.02),
    params:
        spotwise=spotwise_command,
        flags=plan.report_flags,
        code=code_checksum("report"),
        results=subpath(output.page, parent=True),
    shell:
        "{params.spotwise:q} report {params.flags:q} --results={params.results:q}"
        " --output={output.page:q} >{log:q} 2>&1"
