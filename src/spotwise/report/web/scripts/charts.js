// What all charts share, and a scatter plot that stays quick with any number of points.
"use strict";

/** Plotly reads its labels as HTML, and as TeX between dollars, so every name goes through this. */
const plain = (text) => String(text).replace(/[&<>$]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const shorter = (text, length) =>
  text.length > length + 1 ? `${text.slice(0, length / 2)}…${text.slice(-length / 2)}` : text;

const colourScale = (name) =>
  report.scales[name].map((colour, index, all) => [index / (all.length - 1), colour]);
const rowsOf = (values, width) =>
  upTo(values.length / width).map((row) =>
    Array.from(values.subarray(row * width, (row + 1) * width)),
  );

const axis = (title, more = {}) => ({
  title: { text: title, standoff: 6 },
  showline: true,
  linecolor: report.palette.ink,
  ticks: "outside",
  ticklen: 4,
  showgrid: false,
  zeroline: false,
  automargin: true,
  ...more,
});

const withZero = { zeroline: true, zerolinecolor: "#b8c0c8" };

/** Ticks that name at most `most` of the samples. */
function sampleTicks(names, most, places = upTo(names.length)) {
  const every = Math.ceil(names.length / most);
  const chosen = upTo(names.length).filter((index) => index % every === 0);
  return {
    tickvals: chosen.map((index) => places[index]),
    ticktext: chosen.map((index) => plain(shorter(names[index], 22))),
    tickfont: { size: 11 },
    autotickangles: [0, -90],
  };
}

function chart(target, traces, layout, { title = "" } = {}) {
  // The library is started by the first chart, so that the page opens without waiting for it.
  if (!window.Plotly) document.head.append(element("script", {}, find("#plotly").textContent));
  const frame = {
    font: {
      family: getComputedStyle(document.body).fontFamily,
      size: 12,
      color: report.palette.ink,
    },
    title: { text: title, x: 0, xref: "paper", font: { size: 13, weight: 600 } },
    margin: { l: 50, r: 12, t: title ? 32 : 22, b: 42 },
    hovermode: "closest",
    hoverlabel: { bgcolor: "white", font: { color: report.palette.ink } },
    showlegend: false,
  };
  return Plotly.react(
    target,
    traces,
    { ...frame, ...layout },
    {
      responsive: true,
      displaylogo: false,
      showTips: false,
      typesetMath: false,
      doubleClick: "autosize",
      modeBarButtons: [["toImage", "zoom2d", "pan2d", "autoScale2d"]],
      toImageButtonOptions: { format: "svg", filename: "spotwise", width: null, height: null },
    },
  );
}

/** Listen to a chart, in place of whatever listened to what it showed before. */
function onChart(target, event, listener) {
  target.removeAllListeners(event);
  target.on(event, listener);
}

/** One point for each cell of the view, as dark as all the cell's points would make it. */
function thinned(x, y, rows, [left, right], [bottom, top]) {
  const [across, down] = rows.length > 2500 ? [120, 90] : [2000, 2000];
  const cells = new Map();
  for (const row of rows) {
    const [u, v] = [(x[row] - left) / (right - left), (y[row] - bottom) / (top - bottom)];
    if (!(u >= 0 && u <= 1 && v >= 0 && v <= 1)) continue;
    const key = Math.floor(u * across) * (down + 1) + Math.floor(v * down);
    if (cells.has(key)) cells.get(key).count++;
    else cells.set(key, { row, count: 1 });
  }
  return [...cells.values()];
}

function extent(...arrays) {
  let [low, high] = [Infinity, -Infinity];
  for (const values of arrays) {
    for (const value of values) {
      if (value < low) low = value;
      if (value > high) high = value;
    }
  }
  const margin = 0.04 * (high - low) || 1;
  return low <= high ? [low - margin, high + margin] : [-1, 1];
}

function aroundZero(...arrays) {
  const reach = Math.max(...extent(...arrays).map(Math.abs));
  return [-reach, reach];
}

/** Each of `groups` has a name, a colour and its rows of `x` and `y`. Zooming in shows more points. */
async function scatter(target, { x, y, groups, xaxis, yaxis, title, lines = [], label, onclick }) {
  const draw = (xRange, yRange) => {
    const traces = groups.map(({ name, colour, rows, opacity = 0.5 }) => {
      const points = thinned(x, y, rows, xRange, yRange);
      return {
        name,
        mode: "markers",
        x: points.map(({ row }) => x[row]),
        y: points.map(({ row }) => y[row]),
        customdata: points.map(({ row }) => row),
        text: points.map(({ row }) => (label ? plain(label(row)) : "")),
        hoverinfo: label ? "text" : "skip",
        marker: {
          color: colour,
          size: 5,
          opacity: points.map(({ count }) => 1 - (1 - opacity) ** count),
        },
      };
    });
    const layout = {
      xaxis: { ...xaxis, range: [...xRange] },
      yaxis: { ...yaxis, range: [...yRange] },
      dragmode: target.layout?.dragmode,
      showlegend: true,
      legend: {
        orientation: "h",
        x: 0,
        y: 0,
        yref: "container",
        yanchor: "bottom",
        itemsizing: "constant",
      },
      margin: { l: 50, r: 12, t: 32, b: 76 },
    };
    return chart(target, [...traces, ...lines], layout, { title });
  };
  await draw(xaxis.range, yaxis.range);
  onChart(target, "plotly_relayout", (change) => {
    if (change["xaxis.autorange"] || change["yaxis.autorange"]) draw(xaxis.range, yaxis.range);
    else if (!change.autosize) draw(target.layout.xaxis.range, target.layout.yaxis.range);
  });
  onChart(target, "plotly_click", ({ points }) => onclick?.(points[0].customdata));
}
