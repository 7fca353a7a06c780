rule normalize_slide:
    """Remove the dye bias."""
    input:
        spots="results/slides/{slide}/spots.tsv",
    output:
        normalized="results/slides/{slide}/normalized.tsv",
        record="results/provenance/normalize/{slide}.json",
    log:
        "logs/normalize/{slide}.log",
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
        flags=plan.normalize_flags,
        code=code_checksum("normalize"),
    shell:
        "{params.spotwise:q} normalize {params.flags:q} --keep-unusable"
        " --output={output.normalized:q} {input.spots:q} >{log:q} 2>&1"


SPOTS = each(rules.import_slide.output.spots, plan.slides)
NORMALIZED = each(rules.normalize_slide.output.normalized, plan.slides)


rule check_slides:
    """Check the slides against each other, and decide which are used."""
    input:
        spots=SPOTS,
        normalized=NORMALIZED,
        grids=each(rules.grid_slide.output.blocks, plan.scanned),
    output:
        slides="results/slides.tsv",
        blocks="results/blocks.tsv",
        record="results/provenance/check.json",
    log:
        "logs/check.log",
    conda:
        "../envs/spotwise.yaml"
    threads: all_threads
    resources:
        mem_mb=memory(2),
        runtime=minutes(0.01),
    params:
        spotwise=spotwise_command,
        flags=plan.check_flags,
        code=code_checksum("check"),
        sources=plan.check_sources,
    shell:
        "{params.spotwise:q} check {params.flags:q}"
        " --output={output.slides:q} -- {input.spots:q} >{log:q} 2>&1"


CHECKED = list(rules.check_slides.output) if plan.slides else []


rule check:
    input:
        plan.needs_slides,
        CHECKED,


if plan.merges:

    rule combine:
        """Merge dye swaps and replicates into one value for each gene and sample."""
        input:
            normalized=NORMALIZED,
            checked=CHECKED,
        output:
            expression=EXPRESSION,
            record="results/provenance/combine.json",
        log:
            "logs/combine.log",
        conda:
            "../envs/spotwise.yaml"
        threads: all_threads
        resources:
            mem_mb=memory(4),
            runtime=minutes(0.01),
        params:
            spotwise=spotwise_command,
            flags=plan.combine_flags,
            code=code_checksum("combine"),
        shell:
            "{params.spotwise:q} combine {params.flags:q}"
            " --output={output.expression:q} {input.normalized:q} >{log:q} 2>&1"


rule normalize:
    input:
        plan.needs_slides,
        each(rules.normalize_slide.output, plan.slides),
        CHECKED,
        rules.combine.output if plan.merges else [],
