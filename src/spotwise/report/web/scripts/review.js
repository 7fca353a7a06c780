// What the pointer does on the scan: look at spots, reject them, or drag a block into place.
"use strict";

const MOST_LISTED = 200;

/** A tool takes the point where the pointer went down, and returns what a drag and a click do. */
const TOOLS = {
  look(viewer, start) {
    return {
      drag: ([x, y]) => viewer.pan(start[0] - x, start[1] - y),
      click() {
        const row = viewer.spotAt(start, 0.8);
        if (row >= 0) showGeneById(viewer.spots.gene[row]);
      },
    };
  },

  reject(viewer, start) {
    const { slide, spots } = viewer;
    return {
      drag(point) {
        viewer.box = [start, point];
        viewer.drawGrid();
      },
      drop(point) {
        const inside = (row) =>
          viewer.placeOf(row).every((at, way) => (at - start[way]) * (at - point[way]) <= 0);
        corrections.reject(
          slide,
          upTo(spots.x.length)
            .filter(inside)
            .map((row) => positionOf(spots, row)),
        );
      },
      click() {
        const row = viewer.spotAt(start, 0.8);
        if (row < 0) return;
        const line = corrections.rejecter(slide.name)(positionOf(spots, row));
        if (!line) corrections.reject(slide, [positionOf(spots, row)]);
        else if (line.row && line.column) corrections.undo([line]);
        else
          tell(`This spot falls under “${describeLine(line)}”. Undo that in the list to keep it.`);
      },
    };
  },

  move(viewer, start) {
    const { slide, spots } = viewer;
    const row = viewer.spotAt(start, 2);
    if (row < 0 || isOutside(spots, row)) return TOOLS.look(viewer, start);
    const [from, home] = [viewer.placeOf(row), [spots.x[row], spots.y[row]]];
    // The spot that was grabbed is the one that is pinned, and it has to stay on the scan.
    const place = (point) =>
      from.map((at, way) => clamp(at + point[way] - start[way], 0, slide.picture.size[way] - 1));
    const move = (point) => place(point).map((at, way) => at - home[way]);
    const drop = (point) =>
      corrections.pin(slide, truePositionOf(slide, spots, row), place(point), move(point));
    return {
      drag(point) {
        viewer.dragged = { block: spots.block[row], move: move(point) };
        viewer.drawGrid();
      },
      drop,
      click: () => drop(start),
    };
  },
};

const chosenTool = () => find("[name=tool]:checked").value;
const tell = (text) => (find("#review-message").textContent = text);

function startReview(viewer) {
  const { frame } = viewer;
  let gesture = null;
  frame.onpointerdown = (event) => {
    if (event.button) return;
    const tool = TOOLS[event.shiftKey || !viewer.spots ? "look" : chosenTool()];
    gesture = { ...tool(viewer, viewer.pointAt(event)), from: event, moved: false };
    frame.setPointerCapture(event.pointerId);
  };
  frame.onpointermove = (event) => {
    if (!gesture) return describeSpot(viewer, viewer.spotAt(viewer.pointAt(event), 0.8));
    gesture.moved ||=
      Math.hypot(event.clientX - gesture.from.clientX, event.clientY - gesture.from.clientY) > 2;
    if (gesture.moved) gesture.drag(viewer.pointAt(event));
  };
  frame.onpointercancel = () => {
    gesture = viewer.dragged = viewer.box = null;
    viewer.drawGrid();
  };
  frame.onpointerup = (event) => {
    if (gesture?.moved) gesture.drop?.(viewer.pointAt(event));
    else gesture?.click();
    frame.onpointercancel();
  };
  find("#tools").onchange = () => {
    find("#scan").dataset.tool = chosenTool();
    find("#show-grid").checked = true;
    viewer.drawGrid();
  };
  find("#save-corrections").onclick = () => corrections.save();
  corrections.onchange = () => {
    viewer.readCorrections();
    viewer.drawGrid();
    listCorrections();
    tell(
      corrections.unsaved
        ? "Not saved yet."
        : `Saved. Put the file at ${report.corrections.file} and run again.`,
    );
  };
  addEventListener("beforeunload", (event) => corrections.unsaved && event.preventDefault());
  listCorrections();
}

function describeSpot({ slide, spots }, row) {
  if (row < 0) return;
  const id = spots.gene[row];
  const title = element(
    "h4",
    {},
    id ? link(id, () => showGeneById(id)) : "Empty",
    " ",
    soft(spots.name[row]),
  );
  find("#spot").replaceChildren(element("div", {}, title, spotFacts(slide, spots, row)));
}

function describeLine(line) {
  const where = POSITION.filter((key) => line[key])
    .map((key) => `${key} ${line[key]}`)
    .join(", ");
  return `${line.action} ${where}${line.action === "pin" ? ` at ${line.x}, ${line.y}` : ""}`;
}

function listCorrections() {
  const { lines } = corrections;
  const items = lines
    .slice(-MOST_LISTED)
    .reverse()
    .map((line) =>
      element(
        "li",
        { className: line.added ? "" : "soft", title: line.note },
        `${line.slide}: ${describeLine(line)} `,
        link("undo", () => corrections.undo([line])),
      ),
    );
  if (lines.length > MOST_LISTED)
    items.push(element("li", {}, `and ${lines.length - MOST_LISTED} more`));
  const added = lines.filter((line) => line.added);
  if (added.length > 1)
    items.unshift(
      element(
        "li",
        {},
        link(`Undo all ${added.length} made here`, () => corrections.undo(added)),
      ),
    );
  find("#corrections").replaceChildren(
    ...(items.length ? items : [element("li", { className: "soft" }, "None yet.")]),
  );
}
