// The scan with its grid, which can be zoomed and moved. review.js gives it tools.
"use strict";

const SMALLEST_CIRCLE = 5;
const FAULTS = 5;

class Viewer {
  constructor(frame) {
    this.frame = frame;
    [this.pixels, this.overlay] = findAll("canvas", frame);
    this.view = { x: 0, y: 0, scale: 1 };
    new ResizeObserver(() => this.slide && frame.clientWidth !== this.width && this.fit()).observe(
      frame,
    );

    let scrolledAt = -Infinity;
    addEventListener("scroll", ({ timeStamp }) => (scrolledAt = timeStamp));
    frame.onwheel = (event) => {
      // The page must still scroll past the picture.
      if (
        event.timeStamp - scrolledAt < 250 ||
        (event.deltaY > 0 && this.view.scale <= this.fitted)
      )
        return;
      event.preventDefault();
      this.zoom(1.3 ** clamp(-event.deltaY / 100, -2, 2), this.pointAt(event));
    };
    frame.onkeydown = (event) => {
      const arrows = {
        ArrowLeft: [-1, 0],
        ArrowRight: [1, 0],
        ArrowUp: [0, -1],
        ArrowDown: [0, 1],
      };
      const factor = { "+": 2, "=": 2, "-": 0.5 }[event.key];
      if (factor) this.zoom(factor);
      else if (arrows[event.key])
        this.pan(...arrows[event.key].map((way) => (80 * way) / this.view.scale));
      else return;
      event.preventDefault();
    };
    findAll("[data-zoom]").forEach((button) => {
      button.onclick = () =>
        button.dataset.zoom === "fit" ? this.fit() : this.zoom(Number(button.dataset.zoom));
    });
    find("#show-grid").onchange = () => this.drawGrid();
  }

  /** `spots` is null if they are in a folder that is missing. */
  show(slide, spots) {
    Object.assign(this, { slide, spots, chosen: -1, dragged: null, box: null });
    this.blocks = spots ? blockCorners(spots) : new Map();
    this.readCorrections();
    this.fit();
  }

  /** Give each spot the mark, and each block the move, that the corrections now ask for. */
  readCorrections() {
    if (!this.spots) return;
    const isRejected = corrections.rejecter(this.slide.name);
    const others = this.spots.flagNames.map((flags) => markOf(flags.replace("rejected", "")));
    const rejected = markOf("rejected");
    this.marks = Uint8Array.from(this.spots.flags, (flags, row) =>
      isRejected(positionOf(this.spots, row)) ? rejected : others[flags],
    );
    this.moves = corrections.moves(this.slide.name);
  }

  /** Where a spot is drawn, in the scan's pixels. */
  placeOf(row) {
    const block = this.spots.block[row];
    const [dx, dy] = (this.dragged?.block === block
      ? this.dragged.move
      : this.moves.get(block)) ?? [0, 0];
    return [this.spots.x[row] + dx, this.spots.y[row] + dy];
  }

  pointAt({ clientX, clientY }) {
    const [{ left, top }, { x, y, scale }] = [this.frame.getBoundingClientRect(), this.view];
    return [x + (clientX - left) / scale, y + (clientY - top) / scale];
  }

  /** The nearest spot within `reach` diameters, or -1. */
  spotAt([x, y], reach) {
    let [best, least] = [-1, reach * this.slide.picture.diameter];
    for (let row = 0; row < (this.spots?.x.length ?? 0); row++) {
      const [u, v] = this.placeOf(row);
      if (Math.abs(u - x) > least || Math.abs(v - y) > least) continue;
      const distance = Math.hypot(u - x, v - y);
      if (distance < least) [best, least] = [row, distance];
    }
    return best;
  }

  fit() {
    const [left, top, width, height] = this.slide.picture.box;
    this.width = this.frame.clientWidth;
    this.height = Math.round(clamp((this.width * height) / width, 420, 720));
    this.frame.style.height = `${this.height}px`;
    for (const canvas of [this.pixels, this.overlay]) {
      canvas.width = this.width * devicePixelRatio;
      canvas.height = this.height * devicePixelRatio;
    }
    this.fitted = Math.min(this.width / width, this.height / height);
    this.centre([left + width / 2, top + height / 2], this.fitted);
  }

  centre([x, y], scale) {
    this.view = { x: x - this.width / 2 / scale, y: y - this.height / 2 / scale, scale };
    this.draw();
  }

  goTo(row) {
    this.chosen = row;
    this.centre(this.placeOf(row), Math.max(44 / this.slide.picture.diameter, this.fitted));
  }

  zoom(factor, around) {
    const { x, y, scale } = this.view;
    const [u, v] = around ?? [x + this.width / 2 / scale, y + this.height / 2 / scale];
    const next = Math.min(scale * factor, 160 / this.slide.picture.diameter);
    if (next <= this.fitted) return this.fit();
    this.view = { x: u - ((u - x) * scale) / next, y: v - ((v - y) * scale) / next, scale: next };
    this.draw();
  }

  pan(dx, dy) {
    const [[left, top, width, height], { x, y, scale }] = [this.slide.picture.box, this.view];
    const [across, down] = [this.width / 2 / scale, this.height / 2 / scale];
    this.view = {
      x: clamp(x + dx, left - across, left + width - across),
      y: clamp(y + dy, top - down, top + height - down),
      scale,
    };
    this.draw();
  }

  draw() {
    const { view } = this;
    Object.assign(this.frame.dataset, view);
    this.drawGrid();
    const sharp = { ...view, scale: view.scale * devicePixelRatio };
    paintScan(this.pixels, this.slide.picture, sharp, () => view === this.view);
  }

  drawGrid() {
    const pen = this.overlay.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.width, this.height);
    if (!this.spots || !find("#show-grid").checked) return;
    const { x, y, scale } = this.view;
    const onScreen = ([u, v]) => [(u - x) * scale, (v - y) * scale];
    const size = this.slide.picture.diameter * scale;
    const paths = MARKS.map(() => new Path2D());
    this.marks.forEach((mark, row) => {
      if (size < SMALLEST_CIRCLE && mark >= FAULTS) return;
      const [u, v] = onScreen(this.placeOf(row));
      if (!(u > -size && v > -size && u < this.width + size && v < this.height + size)) return;
      const radius =
        size < SMALLEST_CIRCLE
          ? clamp(size / 6, 0.3, 0.7)
          : ((this.spots.diameter[row] + 1) * scale) / 2;
      paths[mark].moveTo(u + radius, v);
      paths[mark].arc(u, v, radius, 0, 2 * Math.PI);
    });
    for (const mark of upTo(MARKS.length).reverse()) {
      // Sound spots' circles stay faint until there is room for them.
      pen.globalAlpha = mark < FAULTS ? 1 : clamp(size / 28, 0.4, 0.9);
      Object.assign(pen, {
        strokeStyle: MARKS[mark].colour,
        lineWidth: mark < FAULTS ? clamp(size / 5, 0.6, 2.2) : 1,
      });
      pen.stroke(paths[mark]);
    }
    this.drawBlocks(pen, onScreen, size);
    Object.assign(pen, { strokeStyle: "white", lineWidth: 1.5 });
    if (this.chosen >= 0) {
      const [u, v] = onScreen(this.placeOf(this.chosen));
      pen.strokeRect(u - 0.8 * size, v - 0.8 * size, 1.6 * size, 1.6 * size);
    }
    if (this.box) {
      const [[left, top], [right, bottom]] = this.box.map(onScreen);
      pen.strokeRect(left, top, right - left, bottom - top);
    }
  }

  drawBlocks(pen, onScreen, size) {
    const outwards = [
      [-1, -1],
      [1, -1],
      [1, 1],
      [-1, 1],
    ];
    pen.font = "bold 12px system-ui, sans-serif";
    for (const [block, rows] of this.blocks) {
      const corners = rows.map((row, corner) =>
        onScreen(this.placeOf(row)).map((place, way) => place + 0.8 * size * outwards[corner][way]),
      );
      const moved = this.moves.has(block) || this.dragged?.block === block;
      const lost = this.slide.lost_blocks.includes(block);
      const doubted = lost || this.slide.uncertain.includes(block);
      const colour = moved ? "white" : doubted ? MARKS[0].colour : "#8d98a3";
      Object.assign(pen, { strokeStyle: colour, lineWidth: moved || doubted ? 2 : 0.7 });
      pen.beginPath();
      corners.forEach((corner) => pen.lineTo(...corner));
      pen.closePath();
      // A block that lost its weight is crossed out, until the reader moves it into place.
      for (const corner of lost && !moved ? [0, 1] : []) {
        pen.moveTo(...corners[corner]);
        pen.lineTo(...corners[corner + 2]);
      }
      pen.stroke();
      if (corners[1][0] - corners[0][0] < 22 && !doubted) continue;
      Object.assign(pen, {
        strokeStyle: "black",
        lineWidth: 3,
        fillStyle: doubted ? colour : "white",
      });
      const place = [corners[0][0] + 1, Math.max(corners[0][1] - 3, Math.min(12, corners[3][1]))];
      const label = lost && corners[1][0] - corners[0][0] > 70 ? `${block} left out` : block;
      pen.strokeText(label, ...place);
      pen.fillText(label, ...place);
    }
  }
}

/** Each block's outermost spots, clockwise from the top left, whichever way it is numbered. */
function blockCorners({ block, x, y }) {
  const reaches = [
    (row) => -x[row] - y[row],
    (row) => x[row] - y[row],
    (row) => x[row] + y[row],
    (row) => y[row] - x[row],
  ];
  const blocks = new Map();
  block.forEach((number, row) => {
    if (Number.isNaN(x[row])) return;
    if (!blocks.has(number)) blocks.set(number, [row, row, row, row]);
    const corners = blocks.get(number);
    reaches.forEach(
      (reach, corner) => reach(row) > reach(corners[corner]) && (corners[corner] = row),
    );
  });
  return blocks;
}
