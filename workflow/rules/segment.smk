rule segment_slide:
    """Give each spot its pixels and flags."""
    input:
        scans=plan.scans,
        grid=rules.grid_slide.output.grid,
    output:
        segments="results/slides/{slide}/segments.npz",
        record="results/provenance/segment/{slide}.json",
    log:
        "logs/segment/{slide}.log",
    group:
        "slide"
    conda:
        "../envs/spotwise.yaml"
    threads: slide_threads
    resources:
        mem_mb=memory(5, plan.slide_mb),
        runtime=minutes(0.02, plan.slide_mb),
    params:
        spotwise=spotwise_command,
        flags=plan.segment_flags,
        code=code_checksum("segment"),
        sources=plan.scan_sources,
    shell:
        "{params.spotwise:q} segment {params.flags:q}"
        " --grid={input.grid:q} --output={output.segments:q}"
        " -- {input.scans:q} >{log:q} 2>&1"


rule segment:
    input:
        plan.needs_scans,
        each(rules.segment_slide.output, plan.scanned),
