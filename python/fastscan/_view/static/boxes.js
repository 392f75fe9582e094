// Draws boxes and their labels on a canvas, in the pixels of the screen.

import { classAt } from "./api.js";
import { clamp } from "./dom.js";

const LABEL_HEIGHT = 17;
const LABEL_PADDING = 4;
const LONGEST_LABEL = 32;
const SMALLEST_WITH_EDGE = 10;
// A label may overlap a much larger box. Otherwise a box inside another box could have no label.
const COVERED_SHARE = 0.04;
// Among more boxes than this, labels much wider than their boxes would hide the image.
const CROWD = 50;

export function prepareCanvas(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "600 12px system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}

/** Places normalised boxes on the area in which their image is shown. */
export function rectanglesOf(boxes, area) {
  return boxes.map(([xmin, ymin, xmax, ymax, position, matches, object]) => ({
    ...classAt(position),
    object,
    faint: !matches,
    left: area.left + Math.min(xmin, xmax) * area.width,
    top: area.top + Math.min(ymin, ymax) * area.height,
    width: Math.abs(xmax - xmin) * area.width,
    height: Math.abs(ymax - ymin) * area.height,
  }));
}

export function overlap(a, b) {
  const width = Math.min(a.left + a.width, b.left + b.width) - Math.max(a.left, b.left);
  const height = Math.min(a.top + a.height, b.top + b.height) - Math.max(a.top, b.top);
  return Math.max(0, width) * Math.max(0, height);
}

export function drawBoxes(context, rectangles) {
  // A dark edge under the colours keeps them visible on any background.
  for (const isEdge of [true, false]) {
    for (const { left, top, width, height, colour, faint } of rectangles) {
      const side = Math.min(width, height);
      if (isEdge && side < SMALLEST_WITH_EDGE) continue;
      context.globalAlpha = faint ? 0.3 : 1;
      context.strokeStyle = isEdge ? "#0007" : colour;
      context.lineWidth = clamp(side / 12, 1, 2) + (isEdge ? 1.5 : 0);
      context.strokeRect(left, top, Math.max(width, 1), Math.max(height, 1));
    }
  }
  context.globalAlpha = 1;
}

export function drawHighlight(context, { left, top, width, height }, colour) {
  for (const [strokeStyle, lineWidth] of [["#000a", 7], ["#fff", 5], [colour, 2]]) {
    Object.assign(context, { strokeStyle, lineWidth });
    context.strokeRect(left, top, width, height);
  }
}

function labelOf(context, box, screen) {
  const text = box.name.length > LONGEST_LABEL ? `${box.name.slice(0, LONGEST_LABEL)}…` : box.name;
  const width = context.measureText(text).width + 2 * LABEL_PADDING;
  const left = clamp(box.left - 1, 0, screen.width - width);
  return { text, colour: box.colour, left, top: box.top - LABEL_HEIGHT, width, height: LABEL_HEIGHT };
}

/** Finds each label a place above, in or below its box. A label with no free place is left out. */
export function placeLabels(context, rectangles, screen) {
  const labels = [];
  for (const box of rectangles) {
    const above = labelOf(context, box, screen);
    if (rectangles.length > CROWD && above.width > 1.5 * box.width) continue;
    const places = [above, { ...above, top: box.top + box.height }];
    if (above.width <= box.width + 2 && box.height >= 2 * LABEL_HEIGHT) {
      places.splice(1, 0, { ...above, top: Math.max(box.top, 0) });
    }
    const covers = (label, other) => other !== box && overlap(label, other) > COVERED_SHARE * other.width * other.height;
    const free = places.find((label) =>
      label.top >= 0 && label.top + label.height <= screen.height
      && !labels.some((other) => overlap(label, other) > 0)
      && !rectangles.some((other) => covers(label, other)));
    if (free) labels.push(free);
  }
  return labels;
}

export function drawLabel(context, { text, colour, left, top, width, height }) {
  context.fillStyle = colour;
  context.fillRect(left, top, width, height);
  // The canvas gives any opaque colour back as #rrggbb.
  const [red, green, blue] = context.fillStyle.match(/\w\w/g).map((digits) => parseInt(digits, 16));
  context.fillStyle = 0.299 * red + 0.587 * green + 0.114 * blue > 140 ? "#000" : "#fff";
  context.fillText(text, left + LABEL_PADDING, top + height / 2 + 1);
}

/** The label of the box that the user points at, which is shown whatever it covers. */
export function drawPointedLabel(context, box, screen) {
  const label = labelOf(context, box, screen);
  drawLabel(context, { ...label, top: Math.max(0, label.top - 3) });
}
