// What the user has selected: some records and boxes, or all that a filter matches except some.

import { request } from "./api.js";
import { counted } from "./dom.js";

const marked = new Map();
const listeners = [];
let everything = null;

const rowOf = ({ index, object }) => (object === undefined ? [index] : [index, object]);
const isMarked = (item) => marked.has(String(rowOf(item)));

export const onChange = (listener) => listeners.push(listener);
export const isEverything = () => everything !== null;
export const has = (item) => isMarked(item) !== isEverything();
/** Whether the item was selected by itself, and not as one of all that match. */
export const hasExactly = (item) => isMarked(item) && !isEverything();
export const toggle = (item) => set([item], !has(item));

export function set(items, selected) {
  for (const row of items.map(rowOf)) {
    if (selected === isEverything()) marked.delete(String(row));
    else marked.set(String(row), row);
  }
  for (const listener of listeners) listener();
}

/** Starts again with all that `{ filter, total, crops }` matches or, given null, with nothing. */
export function reset(matches) {
  everything = matches;
  marked.clear();
  for (const listener of listeners) listener();
}

/** Clears "select all" when the filter changes, because it would then select different items. */
export function followFilter(filter) {
  if (everything && everything.filter !== filter) reset(null);
}

/** The selection in words, or "" if it is empty. */
export function describe() {
  let boxes = [...marked.values()].filter((row) => row.length === 2).length;
  let records = marked.size - boxes;
  if (everything?.crops) boxes = everything.total - boxes;
  else if (everything) records = everything.total - records;
  const parts = [];
  if (records) parts.push(counted(records, "record"));
  if (boxes) parts.push(counted(boxes, "box", "boxes"));
  return parts.join(" and ");
}

export async function toCsv() {
  const response = await request(`api/selection?${everything?.filter ?? ""}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ all: isEverything(), items: [...marked.values()] }),
  });
  return response.blob();
}
