// One image at full size, with its boxes and masks. The wheel zooms, and dragging moves it.

import { imageFailure } from "./api.js";
import { drawBoxes, drawHighlight, drawLabel, drawPointedLabel, overlap, placeLabels, prepareCanvas, rectanglesOf } from "./boxes.js";
import { byId, clamp, counted, element } from "./dom.js";
import * as selection from "./selection.js";
import * as state from "./state.js";
import { masksImage } from "./tile.js";

const MARGIN = 20;
const CONTROLS_HEIGHT = 28;
const ZOOM_STEP = 1.5;
const SELECTED_COLOUR = "#3b82d6";
const stage = byId("stage");
const picture = byId("picture");
let image, record, area, drag, onPick;
let boxes = [];
let current = null;
let pointed = null;
let drawIsPending = false;

/** Shows a text in place of an image. */
export function showMessage(text) {
  image = area = null;
  picture.replaceChildren();
  Object.assign(byId("stage-message"), { textContent: text, hidden: !text });
  redraw();
}

export async function show(shown, imageNumber, options) {
  const url = `image/${shown.index}?image=${imageNumber}`;
  const loading = image = Object.assign(element("img"), { alt: "The record's image", src: url });
  const failure = await loading.decode().then(() => null, () => imageFailure(url));
  if (image !== loading) return;
  showMessage(failure ?? "");
  if (failure) return;
  image = loading;
  record = shown;
  ({ current, onPick } = options);
  pointed = null;
  // Boxes and masks belong to the first image.
  boxes = imageNumber === 0 ? shown.boxes : [];
  picture.append(image);
  if (shown.has_masks && imageNumber === 0) picture.append(masksImage(`masks/${shown.index}`));
  fit();
  const box = rectanglesOf(boxes, area).find(({ object }) => object === current);
  if (box) approach(box);
}

const fittingScale = () => Math.min(
  (stage.clientWidth - 2 * MARGIN) / image.naturalWidth,
  (stage.clientHeight - CONTROLS_HEIGHT - 2 * MARGIN) / image.naturalHeight,
);

export function fit() {
  if (!picture.contains(image ?? null)) return;
  const [width, height] = [image.naturalWidth * fittingScale(), image.naturalHeight * fittingScale()];
  area = { width, height, left: (stage.clientWidth - width) / 2, top: (stage.clientHeight - CONTROLS_HEIGHT - height) / 2 };
  redraw();
}

/** Zooms in on a box that would be too small to see clearly. */
function approach({ left, top, width, height }) {
  const side = Math.max(width, height);
  if (side > 0 && side < 60) zoom(Math.min(120 / side, 6), left + width / 2, top + height / 2);
}

function zoom(wanted, x = stage.clientWidth / 2, y = stage.clientHeight / 2) {
  if (!area || !picture.contains(image)) return;
  const scale = area.width / image.naturalWidth;
  const factor = clamp(scale * wanted, Math.min(1, fittingScale() / 2), Math.max(32, 4 * fittingScale())) / scale;
  area = {
    width: area.width * factor, height: area.height * factor,
    left: x + (area.left - x) * factor, top: y + (area.top - y) * factor,
  };
  redraw();
}

export const zoomIn = () => zoom(ZOOM_STEP);
export const zoomOut = () => zoom(1 / ZOOM_STEP);

export function pointAt(object) {
  if (object === pointed) return;
  pointed = object;
  redraw();
}

export function redraw() {
  if (!drawIsPending) requestAnimationFrame(draw);
  drawIsPending = true;
}

function draw() {
  drawIsPending = false;
  const screen = { left: 0, top: 0, width: stage.clientWidth, height: stage.clientHeight };
  const context = prepareCanvas(byId("overlay"), screen.width, screen.height);
  byId("zoom").hidden = !area;
  byId("hidden-labels").hidden = true;
  if (!area) return;
  for (const [side, pixels] of Object.entries(area)) picture.style[side] = `${pixels}px`;
  const scale = area.width / picture.firstChild.naturalWidth;
  picture.classList.toggle("magnified", scale > 4);
  byId("zoom-fit").textContent = `${Math.round(scale * 100)}%`;
  if (!state.showsLayer("boxes")) return;

  const rectangles = rectanglesOf(boxes, area);
  drawBoxes(context, rectangles);
  for (const box of rectangles) {
    if (!selection.hasExactly({ index: record.index, object: box.object })) continue;
    context.fillStyle = `${SELECTED_COLOUR}55`;
    context.fillRect(box.left, box.top, box.width, box.height);
    drawHighlight(context, box, SELECTED_COLOUR);
  }
  if (state.showsLayer("labels")) {
    const visible = rectangles.filter((box) => overlap(box, screen) > 0);
    const labels = placeLabels(context, visible, screen);
    for (const label of labels) drawLabel(context, label);
    const missing = visible.length - labels.length;
    const textContent = `There is no room for ${counted(missing, "label")}. Zoom in, or point at a box.`;
    Object.assign(byId("hidden-labels"), { textContent, hidden: !missing });
  }
  const highlighted = rectangles.find(({ object }) => object === (pointed ?? current));
  if (highlighted) {
    drawHighlight(context, highlighted, highlighted.colour);
    drawPointedLabel(context, highlighted, screen);
  }
}

/** The number of the smallest box under the pointer. */
function objectAt({ offsetX, offsetY }) {
  // While the next image loads, the boxes on the screen are still those of the last record.
  if (!area || !picture.contains(image) || !state.showsLayer("boxes")) return null;
  const pointer = { left: offsetX - 1, top: offsetY - 1, width: 2, height: 2 };
  const hits = rectanglesOf(boxes, area).filter((box) => overlap(box, pointer) > 0);
  return hits.sort((a, b) => a.width * a.height - b.width * b.height)[0]?.object ?? null;
}

stage.addEventListener("wheel", (event) => {
  event.preventDefault();
  const { left, top } = stage.getBoundingClientRect();
  zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.06 : 0.002)), event.clientX - left, event.clientY - top);
}, { passive: false });

stage.onpointerdown = (event) => {
  if (!area || event.target !== stage || event.button !== 0) return;
  drag = { x: event.clientX, y: event.clientY, from: area, moved: false };
  stage.setPointerCapture(event.pointerId);
};
stage.onpointermove = (event) => {
  if (!drag) return pointAt(event.target === stage ? objectAt(event) : null);
  const [right, down] = [event.clientX - drag.x, event.clientY - drag.y];
  drag.moved ||= Math.hypot(right, down) > 4;
  if (drag.moved && area) area = { ...drag.from, left: drag.from.left + right, top: drag.from.top + down };
  redraw();
};
stage.onpointerup = (event) => {
  const object = drag && !drag.moved ? objectAt(event) : null;
  if (object !== null) onPick(object);
};
stage.onlostpointercapture = () => { drag = null; };
stage.onpointerleave = () => pointAt(null);
byId("zoom-in").onclick = zoomIn;
byId("zoom-out").onclick = zoomOut;
byId("zoom-fit").onclick = fit;
new ResizeObserver(fit).observe(stage);
