rule segment_slide:
    """Give each spot its pixels and flags."""
    input:
        scans=scans,
        grid=rules.grid_slide.output.grid,
        forced=when_forced("segment"),
    output:
        segments="results/slides/{slide}/segments.npz",
        record="results/provenance/segment/{slide}.json",
    log:
        "logs/segment/{slide}.log",
    # Next after the slide's previous stage, whose worker still holds the scan.
    priority: 1
    group:
        "slide"
    conda:
        "../envs/spotwise.yaml"
    threads: slide_threads
    resources:
        mem_mb=memory(5, slide_mb),
        runtime=minutes(0.02, slide_mb),
    params:
        arguments=lambda wildcards: dict(
            scan=slide_scan(wildcards),
            settings=settings.segment,
        ),
        code=CODE,
        sources=slide_checksums,
    run:
        call(
            "segment",
            locals(),
            images=input.scans,
            grid=input.grid,
            output=output.segments,
        )


rule segment:
    input:
        plan.needs_scans,
        each(rules.segment_slide.output, plan.scanned),
