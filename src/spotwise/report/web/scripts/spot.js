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

function spotFacts(slide, spots, row) {
  const line = (className, ...words) => element("div", { className }, ...words);
  const [flags, weight] = [flagsOf(spots, row), spots.weight[row]];
  const value = slide.ratios ? `M ${signed(spots.value[row])}` : `log2 ${fixed(spots.value[row])}`;
  const dyes = slide.channels.filter((dye) => spots[dye]);
  const where = element(
    "abbr",
    { title: "block, row, column" },
    Object.values(positionOf(spots, row)).join(" · "),
  );
  return [
    line(weight > 0 ? "value" : "value unused", value),
    ...dyes.map((dye) => line("", soft(dye), " ", number(spots[dye][row]))),
    line("soft", where),
    flags && line("warn", flags.replaceAll("_", " ").replaceAll(",", ", ")),
    weight < 1 && line("warn", `weight ${number(weight)}`),
  ];
}
