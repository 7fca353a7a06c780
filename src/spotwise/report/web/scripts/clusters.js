// Each cluster's profile and list of genes.
"use strict";

function clusterOf(target) {
  const [clustering, cluster] = target.closest("[data-cluster]").dataset.cluster.split(" ");
  return [report.clusterings[clustering], report.clusterings[clustering].clusters[cluster]];
}

function drawClusterProfile(target) {
  const { colour, profile } = clusterOf(target)[1];
  const { mean, low, high } = profile;
  const { samples, places: x, unit } = report.matrix;
  const band = { x, mode: "lines", line: { width: 0 }, hoverinfo: "skip", connectgaps: true };
  const text = samples.map((sample, column) => `${plain(sample)}: ${fixed(mean[column])}`);
  const traces = [
    { ...band, y: low },
    { ...band, y: high, fill: "tonexty", fillcolor: `${colour}40` },
    {
      x,
      y: mean,
      text,
      hoverinfo: "text",
      mode: x.length <= 30 ? "lines+markers" : "lines",
      line: { color: colour },
    },
  ];
  return chart(target, traces, {
    xaxis: axis("", sampleTicks(samples, 12, x)),
    yaxis: axis(unit.replace(" less", "<br>less"), {
      range: aroundZero([...low, ...high, ...mean, 1]),
      ...withZero,
    }),
    margin: { l: 46, r: 12, t: 8, b: 28 },
  });
}

async function drawMembers(target) {
  const [clustering, { number }] = clusterOf(target);
  const [genes, matrix, heat] = [
    await loadGenes(),
    await loadMatrix(),
    await loadTable(clustering.part),
  ];
  for (const row of heat.rows) {
    if (heat.labels[row] === number) target.append(geneLink(genes, matrix.gene[row]), " ");
  }
}
