// A contrast's volcano plot, MA plot and table of genes.
"use strict";

async function drawContrast(target) {
  const contrast = report.contrasts[target.dataset.contrast];
  const [genes, tests] = [await loadGenes(), await loadTable(contrast.part)];
  if (!tests)
    return find(".charts", target).replaceWith(needsFolder("The plots and the other genes are"));
  const { gene, control, change, t, p, q, level, called } = tests;
  const label = (row) => geneLabel(genes, gene[row]);
  const column = (title, values, show) => ({
    title,
    numeric: true,
    value: (row) => values[row],
    show: (row) => show(values[row]),
  });
  const columns = [
    {
      title: "Gene",
      value: label,
      show: (row) => [geneLink(genes, gene[row]), control[row] ? soft(" (control)") : ""],
    },
    column("log2 fold change", change, signed),
    column("t", t, (value) => fixed(value, 1)),
    { ...column("P", p, probability), value: (row) => -p[row] },
    { ...column("q", q, probability), value: (row) => -q[row] },
  ];
  pagedTable(find(".genes", target), columns, gene.length, {
    searched: label,
    faded: (row) => !called[row],
  });

  const [rows, { faint, up, down }] = [upTo(gene.length), report.palette];
  const shared = {
    groups: [
      { name: "not called", colour: faint, opacity: 0.4, rows: rows.filter((row) => !called[row]) },
      {
        name: `up at ${report.fdr} FDR`,
        colour: up,
        opacity: 0.65,
        rows: rows.filter((row) => called[row] && t[row] > 0),
      },
      {
        name: "down",
        colour: down,
        opacity: 0.65,
        rows: rows.filter((row) => called[row] && t[row] <= 0),
      },
    ],
    label,
    onclick: (row) => showGene(gene[row]),
  };
  const changes = axis("log2 fold change", { range: aroundZero(change), ...withZero });
  const [volcano, ma] = findAll(".chart", target);
  await scatter(volcano, {
    ...shared,
    title: "Volcano plot",
    x: change,
    y: p,
    xaxis: changes,
    yaxis: axis("−log10 P", { range: extent(p) }),
  });
  await scatter(ma, {
    ...shared,
    title: "MA plot",
    x: level,
    y: change,
    xaxis: axis(contrast.level, { range: extent(level) }),
    yaxis: changes,
  });
}
