// The list of templates by label, with their measures.

import { chip, percent } from "../articles/labels.js";
import { api, element } from "../page.js";
import { byId, count, data, labels, words } from "./data.js";

const body = byId("blocks");
const search = byId("search");
const sorters = [...document.querySelectorAll("[data-sort]")];
const plain = (text) => text.toLowerCase().replaceAll("ё", "е");
let measures = {};
let order = "name";
let current = null;
let measured = null; // the set whose measures are here or on their way

export const keyOf = (block) => block && `${block.kind} ${block.name}`;
export const find = (key) => data.set.blocks.find((block) => keyOf(block) === key);
const measureOf = (block, name) => (block.kind === "template" ? measures[block.name]?.[name] : undefined);

function row(block) {
  const cells = [
    ["matches", count],
    ["precision", percent],
    ["recall", percent],
  ].map(([name, format]) => {
    const value = measureOf(block, name);
    return element("td", { class: "number" }, value === undefined ? "" : value === null ? "—" : format(value));
  });
  const name = element("button", { title: block.name }, block.kind === "list" ? `@${block.name}` : block.name);
  return element("tr", { "data-key": keyOf(block) }, element("td", {}, name), cells);
}

export function draw() {
  const found = data.set.blocks.filter((block) => plain(block.text).includes(plain(search.value.trim())));
  if (order !== "name") found.sort((a, b) => (measureOf(b, order) ?? -1) - (measureOf(a, order) ?? -1));
  const templates = found.filter((block) => block.kind === "template");
  const groups = [
    ...labels.map(({ code }) => [chip(labels, code), templates.filter((block) => block.label === code)]),
    [element("b", {}, words.foreign), templates.filter((block) => !labels.some(({ code }) => code === block.label))],
    [element("b", {}, words.lists), found.filter((block) => block.kind === "list")],
  ];
  const heading = (...content) => element("tr", {}, element("th", { colspan: 4 }, content));
  const rows = groups.flatMap(([title, blocks]) => (blocks.length ? [heading(title), ...blocks.map(row)] : []));
  const focused = body.contains(document.activeElement) && document.activeElement.closest("tr").dataset.key;
  body.replaceChildren(...rows, ...(search.value && !rows.length ? [heading(words.nothing)] : []));
  rows
    .find((each) => each.dataset.key === focused)
    ?.querySelector("button")
    .focus({ preventScroll: true });
  byId("built-in").hidden = !data.set.built_in;
  byId("reset").disabled = data.set.built_in;
  mark(current);
}

/** Gives the block's row, if the search leaves it in the list. */
export function mark(key) {
  current = key;
  for (const each of body.rows) each.ariaCurrent = String(each.dataset.key === key);
  return body.querySelector("[aria-current=true]");
}

/** The worker measures a large set in turns, and tries drafts in between. After a failure the next call tries again. */
export async function measure() {
  if (measured === data.set) return;
  const set = (measured = data.set);
  for (let pending = true; pending;) {
    const reply = await api(`${data.api}scores/`).catch(() => null);
    if (measured !== set) return;
    if (!reply) return void (measured = null);
    ({ templates: measures, pending } = reply);
    draw();
  }
}

search.addEventListener("input", draw);
for (const button of sorters) {
  button.addEventListener("click", () => {
    order = button.dataset.sort;
    for (const other of sorters) other.ariaPressed = String(other === button);
    draw();
  });
}
