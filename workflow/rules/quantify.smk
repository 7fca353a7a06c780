rule quantify_slide:
    """Measure each spot in each channel."""
    input:
        scans=plan.scans,
        segments=rules.segment_slide.output.segments,
    output:
        spots="results/slides/{slide}/spots.tsv",
        gpr="results/slides/{slide}/{slide}.gpr",
        record="results/provenance/quantify/{slide}.json",
    log:
        "logs/quantify/{slide}.log",
    wildcard_constraints:
        slide=none_of(plan.imported),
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
        flags=plan.scan_flags,
        code=code_checksum("quantify"),
        sources=plan.scan_sources,
    shell:
        "{params.spotwise:q} quantify {params.flags:q}"
        " --segments={input.segments:q} --output={output.spots:q} --gpr={output.gpr:q}"
        " -- {input.scans:q} >{log:q} 2>&1"


rule quantify:
    input:
        plan.needs_slides,
        each(rules.quantify_slide.output, plan.scanned),
        each("results/slides/{slide}/spots.tsv", plan.imported),
