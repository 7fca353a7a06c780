from spotwise.workflow.reporting import Reporting

reporting = Reporting(plan)


rule view_slide:
    """Make the slide's pictures and the numbers of its charts."""
    input:
        scans=reporting.scans,
        blocks=reporting.blocks,
        spots="results/slides/{slide}/spots.tsv",
        normalized=rules.normalize_slide.output.normalized,
    output:
        view="results/slides/{slide}/view.zip",
        record="results/provenance/view/{slide}.json",
    log:
        "logs/view/{slide}.log",
    group:
        "slide"
    conda:
        "../envs/spotwise.yaml"
    resources:
        mem_mb=memory(5, plan.slide_mb),
        runtime=minutes(0.02, plan.slide_mb),
    params:
        spotwise=spotwise_command,
        flags=reporting.view_flags,
        code=code_checksum("view"),
        sources=plan.scan_sources,
    shell:
        "{params.spotwise:q} view {params.flags:q} --spots={input.spots:q}"
        " --normalized={input.normalized:q} --output={output.view:q}"
        " -- {input.scans:q} >{log:q} 2>&1"


rule report:
    """One page on all that this project allows, and its main figures."""
    input:
        samples=plan.config.samples if plan.slides else [],
        grids=each(rules.grid_slide.output, plan.scanned),
        segmented=each(rules.segment_slide.output.record, plan.scanned),
        measured=each(rules.quantify_slide.output, plan.scanned),
        imported=each(rules.import_slide.output, plan.imported),
        normalized=each(rules.normalize_slide.output, plan.slides),
        views=each(rules.view_slide.output.view, plan.slides),
        checked=CHECKED,
        merged=rules.combine.output if plan.merges else [],
        matrix=rules.import_matrix.output.record if plan.config.matrix else [],
        expression=[EXPRESSION] if plan.has_expression else [],
        sections=SECTION_OUTPUTS,
        model=rules.model_slides.output.record if plan.slides and plan.contrasts else [],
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
    resources:
        mem_mb=memory(15, reporting.report_mb, extra=500),
        runtime=minutes(0.005),
    params:
        spotwise=spotwise_command,
        flags=reporting.report_flags,
        jobs=reporting.job_flags,
        code=code_checksum("report"),
        sources=reporting.report_sources,
        results=subpath(output.page, parent=True),
    shell:
        "{params.spotwise:q} report {params.flags:q} {params.jobs:q}"
        " --results={params.results:q} --figures={params.results:q}/figures"
        " --output={output.page:q} >{log:q} 2>&1"
