if plan.surveyed:

    rule infer_layout:
        """Count the blocks and spots of the print on its first slides."""
        input:
            scans=plan.surveyed_scans,
            history=HISTORY,
        output:
            gal=plan.grid_layout,
            record="results/provenance/layout.json",
        log:
            "logs/layout.log",
        conda:
            "../envs/spotwise.yaml"
        threads: all_threads
        resources:
            mem_mb=memory(5, plan.survey_mb),
            runtime=minutes(0.2, plan.survey_mb),
        params:
            spotwise=spotwise_command,
            flags=plan.layout_flags,
            code=code_checksum("layout"),
            sources=plan.layout_sources,
        shell:
            "{params.spotwise:q} layout {params.flags:q} --output={output.gal:q}"
            " -- {input.scans:q} >{log:q} 2>&1"


rule grid_slide:
    """Find every block and spot."""
    input:
        scans=plan.scans,
        layout=plan.grid_layout or [],
        history=HISTORY,
    output:
        grid="results/slides/{slide}/grid.npz",
        blocks="results/slides/{slide}/blocks.tsv",
        gal="results/slides/{slide}/layout.gal",
        record="results/provenance/grid/{slide}.json",
    log:
        "logs/grid/{slide}.log",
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
        flags=plan.grid_flags,
        code=code_checksum("grid"),
        sources=plan.grid_sources,
    shell:
        "{params.spotwise:q} grid {params.flags:q}"
        " --output={output.grid:q} --blocks-table={output.blocks:q} --gal={output.gal:q}"
        " -- {input.scans:q} >{log:q} 2>&1"


rule grid:
    input:
        plan.needs_scans,
        each(rules.grid_slide.output, plan.scanned),
