// A clustering's heat map with both dendrograms. It draws only the rows in view, and where those
// outnumber the pixels, the means of neighbours.
"use strict";

const MOST_BANDS = 600;
const MOST_NAMED = 48;

/** The branches between two leaves, less those too narrow to see, as a line with gaps. */
function branches(places, heights, first, last) {
  const [count, along, up] = [places.length / 2, [], []];
  for (let link = 0; link < count; link++) {
    const [left, right, top] = [places[link], places[count + link], heights[2 * count + link]];
    const seen =
      right >= first - 1 && left <= last + 1 && right - left >= (last - first) / (2 * MOST_BANDS);
    if (!seen) continue;
    along.push(left, left, right, right, null);
    up.push(heights[link], top, top, heights[count + link], null);
  }
  return { along, up };
}

/** The mean of some rows of the matrix. Signals are shown less each gene's own mean. */
function bandMeans(matrix, rows, columns) {
  const width = report.matrix.samples.length;
  const [sums, counts] = [0, 0].map(() => new Float64Array(width));
  for (const row of rows) {
    const values = matrix.values.subarray(row * width, (row + 1) * width);
    const known = report.matrix.centred ? values.filter(Number.isFinite) : [0];
    const mean = known.reduce((sum, value) => sum + value, 0) / known.length;
    for (let column = 0; column < width; column++) {
      if (Number.isNaN(values[column])) continue;
      sums[column] += values[column] - mean;
      counts[column]++;
    }
  }
  return columns.map((column) => sums[column] / counts[column]);
}

/** The middle of each cluster's rows in view, if it has room for a name. */
function clusterTicks(labels, first, clusters) {
  const places = new Map(clusters.map(({ number }) => [number, []]));
  labels.forEach((label, place) => places.get(label)?.push(first + place));
  const ticks = [];
  for (const { number, name } of clusters) {
    const middle = places.get(number)[places.get(number).length >> 1];
    if (
      middle === undefined ||
      ticks.some(([other]) => Math.abs(other - middle) < labels.length / 40)
    )
      continue;
    ticks.push([middle, `<b>${number}</b> ${plain(shorter(name ?? "", 36))}`]);
  }
  return ticks;
}

async function drawHeatMap(section) {
  const { clusters, part } = report.clusterings[section.dataset.clustering];
  const [genes, matrix, heat] = [await loadGenes(), await loadMatrix(), await loadTable(part)];
  const [target, total, { samples, unit }] = [
    find(".chart", section),
    heat.rows.length,
    report.matrix,
  ];
  const control = (name) => find(`[data-control=${name}]`, section);
  const labels = Array.from(heat.rows, (row) => heat.labels[row]);
  const geneAt = (place) => matrix.gene[heat.rows[place]];
  let [first, last, step] = [0, total - 1, 1];

  function draw(from = first, to = last) {
    first = clamp(Math.round(from), 0, total - 1);
    last = clamp(Math.round(to), first, total - 1);
    const count = last - first + 1;
    step = Math.ceil(count / clamp(Math.floor(60000 / samples.length), 150, MOST_BANDS));
    const byTree = control("tree").checked;
    const columns = byTree ? heat.columns : upTo(samples.length);
    const names = columns.map((column) => samples[column]);
    const starts = upTo(Math.ceil(count / step)).map((band) => first + band * step);
    const z = starts.map((start) =>
      bandMeans(matrix, heat.rows.subarray(start, start + step), columns),
    );
    const bands = { type: "heatmap", y0: first + (step - 1) / 2, dy: step, hoverinfo: "text" };
    const about = (start) =>
      step > 1 ? `mean of ${step} genes; click to zoom` : plain(geneLabel(genes, geneAt(start)));
    const safeNames = names.map(plain);
    const cells = {
      ...bands,
      z,
      text: starts
        .map(about)
        .map((title, band) =>
          safeNames.map((name, at) => `${title}<br>${name}: ${fixed(z[band][at])}`),
        ),
      zmin: -heat.limit,
      zmax: heat.limit,
      colorscale: colourScale(control("colours").value),
      colorbar: {
        title: { text: unit.replace(" less", "<br>less"), side: "top", font: { size: 11 } },
        ...{
          orientation: "h",
          x: 0,
          xanchor: "left",
          y: 0.9,
          yanchor: "bottom",
          len: 0.15,
          xpad: 14,
          ypad: 2,
        },
        ...{
          thickness: 8,
          outlinewidth: 0,
          tickvals: [-heat.limit, 0, heat.limit],
          ticklabeloverflow: "allow",
          tickangle: 0,
          tickfont: { size: 10 },
        },
      },
    };
    const { series } = report;
    const strip = {
      ...bands,
      xaxis: "x3",
      z: starts.map((start) => [labels[start] ? (labels[start] - 1) % series.length : null]),
      text: starts.map((start) => [`cluster ${labels[start] || "none"}`]),
      zmin: 0,
      zmax: series.length - 1,
      colorscale: series.map((colour, index) => [index / (series.length - 1), colour]),
      showscale: false,
    };
    const line = {
      mode: "lines",
      hoverinfo: "skip",
      line: { color: report.palette.ink, width: count > 150 ? 0.6 : 1 },
    };
    const geneTree = branches(heat.genePlaces, heat.geneHeights, first, last);
    const sampleTree = byTree
      ? branches(heat.samplePlaces, heat.sampleHeights, 0, names.length)
      : { along: [], up: [] };
    // The tree is scaled to the branches that lie wholly in view.
    const tallest = geneTree.up.reduce(
      (most, height, at) =>
        at % 5 === 1 && geneTree.along[at] >= first && geneTree.along[at + 1] <= last
          ? Math.max(most, height)
          : most,
      0.002,
    );
    const ticks =
      count <= MOST_NAMED
        ? upTo(count).map((at) => [
            first + at,
            plain(shorter(geneLabel(genes, geneAt(first + at)), 36)),
          ])
        : clusterTicks(labels.slice(first, last + 1), first, clusters);
    const bare = { visible: false, fixedrange: true };
    const layout = {
      margin: { l: 4, r: 260, t: 8, b: 40 },
      xaxis: axis("", {
        domain: [0.16, 0.97],
        range: [-0.5, names.length - 0.5],
        fixedrange: true,
        showline: false,
        ...sampleTicks(names, 50),
      }),
      xaxis2: { ...bare, domain: [0, 0.155], range: [1.02 * tallest, 0] },
      xaxis3: { ...bare, domain: [0.977, 1], range: [-0.5, 0.5] },
      yaxis: {
        ...{
          domain: [0, 0.89],
          range: [last + 0.5, first - 0.5],
          anchor: "x3",
          side: "right",
          showgrid: false,
          zeroline: false,
        },
        ...{
          tickvals: ticks.map(([place]) => place),
          ticktext: ticks.map(([, text]) => text),
          ticklabelstandoff: 4,
          tickfont: { size: 11 },
        },
      },
      yaxis2: { ...bare, domain: [0.895, 1], range: [0, 1.02] },
      shapes: [
        {
          type: "rect",
          layer: "below",
          xref: "x domain",
          yref: "y domain",
          x0: 0,
          x1: 1,
          y0: 0,
          y1: 1,
          fillcolor: report.palette.missing,
          line: { width: 0 },
        },
      ],
      dragmode: target.layout?.dragmode,
    };
    control("rows").textContent =
      `Rows ${number(first + 1)}–${number(last + 1)} of ${number(total)}`;
    const trees = [
      { ...line, xaxis: "x2", x: geneTree.up, y: geneTree.along },
      { ...line, yaxis: "y2", x: sampleTree.along, y: sampleTree.up },
    ];
    return chart(target, [cells, strip, ...trees], layout);
  }

  function zoom(factor, middle = (first + last) / 2) {
    const count = clamp(Math.round((last - first + 1) / factor), Math.min(8, total), total);
    const from = clamp(Math.round(middle - (count - 1) / 2), 0, total - count);
    draw(from, from + count - 1);
  }

  await draw();
  onChart(target, "plotly_relayout", (change) => {
    if (change["yaxis.autorange"]) return draw(0, total - 1);
    const [bottom, top] = target.layout.yaxis.range;
    if (!change.autosize) draw(top + 0.5, bottom - 0.5);
  });
  onChart(target, "plotly_click", ({ points: [{ y }] }) =>
    step > 1 ? zoom(8, y) : showGene(geneAt(Math.round(y))),
  );
  control("in").onclick = () => zoom(2);
  control("out").onclick = () => zoom(0.5);
  control("all").onclick = () => draw(0, total - 1);
  control("tree").onchange = control("colours").onchange = () => draw();
  control("cluster").onchange = ({ target: { value } }) =>
    value
      ? draw(labels.indexOf(Number(value)), labels.lastIndexOf(Number(value)))
      : draw(0, total - 1);
}
