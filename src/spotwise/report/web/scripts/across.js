// All slides side by side: densities, correlation and principal components.
"use strict";

async function drawAcross(target) {
  const across = await loadTable(report.across);
  const { names, groups, colours, key, densities, scores, shares, floor } = across;
  const labels = names.map((name, index) =>
    plain(name === (groups[index] || name) ? name : `${name} (${groups[index]})`),
  );
  const curves = (key, colour) =>
    densities.flatMap(({ [key]: curve }, index) =>
      curve
        ? {
            x0: curve.start,
            dx: curve.step,
            y: curve.y,
            mode: "lines",
            text: labels[index],
            hoverinfo: "text",
            opacity: 0.75,
            line: { width: 1.2, color: colour ?? colours[index] },
          }
        : [],
    );
  const place = (name) => find(`[data-chart=${name}]`, target);
  if (place("dyes")) {
    const traces = ["red", "green"].flatMap((dye) =>
      curves(dye, report.palette[dye]).map((trace, index) => ({
        ...trace,
        name: dye,
        legendgroup: dye,
        showlegend: !index,
      })),
    );
    const layout = {
      xaxis: axis("log2 intensity"),
      yaxis: axis("Density"),
      showlegend: true,
      legend: { x: 1, xanchor: "right" },
    };
    await chart(place("dyes"), traces, layout, { title: "Each dye, before normalisation" });
  }
  const title = place("dyes") ? "Log ratios, after normalisation" : "Densities";
  await chart(
    place("densities"),
    curves("value"),
    { xaxis: axis(across.unit), yaxis: axis("Density") },
    { title },
  );

  const z = rowsOf(across.correlation, names.length);
  const correlation = {
    type: "heatmap",
    z,
    zmin: floor,
    zmax: 1,
    colorscale:
      floor < 0
        ? colourScale("blue_red")
        : [
            [0, "#fff5f0"],
            [1, "#8e0b25"],
          ],
    text: z.map((row, one) =>
      row.map((value, other) => `${labels[one]}<br>${labels[other]}<br>r = ${fixed(value)}`),
    ),
    hoverinfo: "text",
    colorbar: { thickness: 10, len: 0.7, outlinewidth: 0 },
  };
  const side = { ...sampleTicks(names, 20), showline: false, constrain: "domain" };
  const square = {
    xaxis: axis("", side),
    yaxis: axis("", { ...side, autorange: "reversed", scaleanchor: "x" }),
  };
  await chart(place("correlation"), [correlation], square, { title: "Correlation" });

  // Replicates fall close together, so every second one of a group is named below its point.
  const earlier = (index) =>
    groups.slice(0, index).filter((group) => group === groups[index]).length;
  const points = {
    x: scores[0],
    y: scores[1],
    mode: names.length <= 16 ? "markers+text" : "markers",
    text: names.map((name) => plain(shorter(name, 16))),
    textposition: names.map((_, index) => (earlier(index) % 2 ? "bottom center" : "top center")),
    textfont: { size: 11 },
    hovertext: labels,
    hoverinfo: "text",
    cliponaxis: false,
    showlegend: false,
    marker: { size: 10, color: colours, line: { width: 1, color: "white" } },
  };
  const component = (index, more) =>
    axis(`PC${index + 1} (${Math.round(100 * shares[index])}% of the variance)`, more);
  const legend = key.map(([group, color]) => ({
    name: plain(shorter(group, 24)),
    x: [null],
    y: [null],
    mode: "markers",
    marker: { color, size: 9 },
  }));
  const showlegend = names.length > 16 && key.length > 0;
  const layout = { xaxis: component(0), yaxis: component(1, { scaleanchor: "x" }), showlegend };
  await chart(place("components"), [points, ...legend], layout, { title: "Principal components" });
  if (report.slides.length)
    onChart(place("components"), "plotly_click", (event) => showSlide(event.points[0].pointIndex));
}
