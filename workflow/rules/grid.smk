if plan.surveyed:
    SURVEYED_SCANS = [file for name in plan.surveyed for file in plan.slide(name).files]

    rule infer_layout:
        """Count the blocks and spots of the print on its first slides."""
        input:
            scans=SURVEYED_SCANS,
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
            mem_mb=memory(5, survey_mb),
            runtime=minutes(0.2, survey_mb),
        params:
            arguments=dict(
                slides=[
                    replace(plan.slide(name), cy3=None, cy5=None, verdict=None)
                    for name in plan.surveyed
                ],
                scan=settings.scan,
                settings=settings.grid,
            ),
            code=CODE,
            sources=checksums(SURVEYED_SCANS),
        run:
            call("layout", locals(), output=output.gal)


rule grid_slide:
    """Find every block and spot."""
    input:
        scans=scans,
        layout=plan.grid_layout or [],
        history=HISTORY,
        forced=when_forced("grid"),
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
        mem_mb=memory(5, slide_mb),
        runtime=minutes(0.02, slide_mb),
    params:
        arguments=lambda wildcards: dict(
            guides=slide_guides(wildcards),
            scan=slide_scan(wildcards),
            settings=grid_settings(settings.grid, plan.slide(wildcards.slide)),
        ),
        code=CODE,
        sources=slide_checksums,
        layout=checksums([settings.layout]),
        # With their file as an input, any edit would redo every slide.
        corrections=lambda wildcards: project.corrections.get(wildcards.slide, ()),
    run:
        call(
            "grid",
            locals(),
            images=input.scans,
            output=output.grid,
            blocks_table=output.blocks,
            gal=output.gal,
        )


rule grid:
    input:
        plan.needs_scans,
        each(rules.grid_slide.output, plan.scanned),
