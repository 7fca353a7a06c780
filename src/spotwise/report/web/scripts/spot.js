// What is said about one spot, and the colour that its flags give it.
"use strict";

const MARKS = report.marks.map(([name, flags, rgb]) => ({
  name,
  flags: new RegExp(flags),
  colour: `rgb(${rgb})`,
}));
const markOf = (flags) => MARKS.findIndex((mark) => mark.flags.test(flags));
const flagsOf = (spots, row) => spots.flagNames[spots.flags[row]];
const positionOf = (spots, row) => ({
  block: spots.block[row],
  row: spots.row[row],
  column: spots.column[row],
});

/** In the layout. It differs from `positionOf` where other slides settled a block's blank lines. */
function truePositionOf(slide, spots, row) {
  const own = positionOf(spots, row);
  const [down, across] = slide.shifts[own.block] ?? [0, 0];
  return { block: own.block, row: own.row + down, column: own.column + across };
}
const isOutside = (spots, row) => flagsOf(spots, row) === "outside_the_layout";

function spotFacts(slide, spots, row) {
  const line = (className, ...words) => element("div", { className }, ...words);
  const [flags, weight] = [flagsOf(spots, row), spots.weight[row]];
  const value = slide.ratios ? `M ${signed(spots.value[row])}` : `log2 ${fixed(spots.value[row])}`;
  const dyes = slide.channels.filter((dye) => spots[dye]);
  const where = element(
    "abbr",
    { title: "block, row, column" },
    Object.values(truePositionOf(slide, spots, row)).join(" · "),
  );
  return [
    line(weight > 0 && slide.status !== "fail" ? "value" : "value unused", value),
    ...dyes.map((dye) => line("", soft(dye), " ", number(spots[dye][row]))),
    !isOutside(spots, row) && line("soft", where),
    flags && line("warn", flags.replaceAll("_", " ").replaceAll(",", ", ")),
    weight < 1 && line("warn", `weight ${number(weight)}`),
  ];
}
