// The filters at the side of the page, with a count for each choice.

import { dataset, getJson } from "./api.js";
import { byId, choiceRow, container, element, number } from "./dom.js";
import * as state from "./state.js";

const SEARCH_ABOVE = 13;
const POLL_MILLISECONDS = 500;
const TYPING_MILLISECONDS = 200;

/** A titled list of choices. Its rows are kept between updates, so that the focus stays. */
class Facet {
  #rows = new Map();

  constructor(key, title) {
    this.list = element("div", "choices");
    this.note = element("p", "soft");
    this.search = Object.assign(element("input"), { type: "search", placeholder: "Find", ariaLabel: `Find in ${title}` });
    this.search.oninput = () => this.#applySearch();
    this.section = container("section", "", [element("h3", "", title), this.search, this.list, this.note]);
    Object.assign(this.section, { id: `filter-${key}`, ariaLabel: title, hidden: true });
    byId("facets").append(this.section);
  }

  show(choices, note = "") {
    const largest = choices.reduce((most, { count }) => Math.max(most, count), 1);
    for (const { key, name, colour, hint, count, checked, onChange } of choices) {
      if (!this.#rows.has(key)) {
        this.#rows.set(key, { name, ...choiceRow(name, colour, onChange) });
        this.list.append(this.#rows.get(key).row);
      }
      const { row, input, figure } = this.#rows.get(key);
      input.checked = checked;
      figure.textContent = number(count);
      row.title = hint ?? name;
      row.classList.toggle("none", count === 0);
      row.style.setProperty("--share", `${(100 * count) / largest}%`);
    }
    this.note.textContent = note;
    this.search.hidden = choices.length <= SEARCH_ABOVE;
    this.section.hidden = !choices.length && !note;
  }

  #applySearch() {
    const wanted = this.search.value.toLowerCase();
    for (const { name, row } of this.#rows.values()) row.hidden = !name.toLowerCase().includes(wanted);
  }
}

const facets = {
  split: new Facet("split", "Split"),
  class: new Facet("class", "Class"),
  rule: new Facet("rule", "Findings"),
  size: new Facet("size", "Box size (√area, px)"),
  boxes: new Facet("boxes", "Boxes per image"),
};
let findings = { state: "running", rules: [] };
let countsRequest, typingTimer;

function member(parameter, value, details) {
  const key = String(value);
  const onChange = (checked) => state.setMember(parameter, key, checked);
  return { ...details, key, onChange, checked: state.getAll(parameter).includes(key) };
}

function range(parameter, { min, max, count }, name) {
  const [low, high] = [`min_${parameter}`, `max_${parameter}`];
  const checked = state.get(low) === String(min) && state.get(high) === (max === null ? null : String(max));
  const onChange = (chosen) => state.update({ [low]: chosen ? min : null, [high]: chosen ? max : null });
  return { key: name, name, count, checked, onChange };
}

function rangeName({ min, max }) {
  if (max === null) return `${min} or more`;
  return min === max ? String(min) : `${min} to ${max}`;
}

function findingsNote() {
  if (findings.state === "running") return "The check is running…";
  if (findings.state === "failed") return findings.message;
  return findings.rules.length ? "" : "The check found no problems.";
}

export const messageOf = (rule) => findings.rules.find((found) => found.rule === rule)?.message ?? "";

export async function refresh() {
  if (document.activeElement !== byId("name")) byId("name").value = state.get("name") ?? "";
  countsRequest?.abort();
  countsRequest = new AbortController();
  const counts = await getJson(`api/counts?${state.filter()}`, countsRequest.signal);
  if (dataset.splits.length > 1) {
    facets.split.show(dataset.splits.map((name, position) => member("split", position, { name, count: counts.split[position] })));
  }
  facets.class.show(dataset.classes.map((details, position) => member("class", position, { ...details, count: counts.class[position] })));
  facets.rule.show(findings.rules.map(({ rule, severity, message }) =>
    member("rule", rule, { name: rule, hint: message, colour: `var(--${severity})`, count: counts.rule[rule] ?? 0 })), findingsNote());
  if (dataset.has_boxes) {
    for (const key of ["size", "boxes"]) facets[key].show(counts[key].map((bin) => range(key, bin, rangeName(bin))));
  }
}

/** Resolves when the check that runs in the background has ended. */
export async function awaitFindings() {
  while ((findings = await getJson("api/findings")).state === "running") {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  }
  await refresh();
}

byId("name").oninput = ({ target }) => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => state.update({ name: target.value || null }, { replace: true }), TYPING_MILLISECONDS);
};
byId("clear-filters").onclick = () => state.update(Object.fromEntries(state.FILTERS.map((key) => [key, null])));
byId("notes").append(...dataset.notes.map((note) => element("p", "", note)));
