// Labelling a line in place. A unit is leased just before its answer is sent, so it gets no more people than planned.

import { api, pageData, Refusal } from "../page.js";

const { api: base, multi, manages, units, phrases } = pageData("setup");
const editor = document.getElementById("editor");
const buttons = [...editor.querySelectorAll("[data-code]")];
const message = editor.querySelector("[data-message]");
let line = null;
let saving = false;
let attempt = null; // an answer whose fate is unknown is sent again under the same key

const unitOf = (row) => units[row.dataset.unit];
const pressed = (button) => button.getAttribute("aria-pressed") === "true";
const ownLabels = (unit) => (unit.answer?.state === "labelled" ? unit.answer.labels : null);
// Where other people's answers or a decision already give the labels, a manager changes them by a decision.
const decides = (unit) => manages && unit.complete && unit.shared;

function open(row) {
  const unit = unitOf(row);
  line = row;
  const ticked = (decides(unit) ? unit.labels : ownLabels(unit)) ?? [];
  for (const button of buttons) button.setAttribute("aria-pressed", ticked.includes(button.dataset.code));
  editor.querySelector("[data-text]").textContent = unit.text;
  message.textContent = decides(unit) ? phrases.decision : unit.complete && !ownLabels(unit) ? phrases.full : "";
  row.append(editor);
  editor.hidden = false;
  editor.focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}

function close(next = line) {
  editor.hidden = true;
  next.focus();
}

function choose(button) {
  if (multi) button.setAttribute("aria-pressed", !pressed(button));
  else save([button.dataset.code]);
}

function saveTicked() {
  const labels = buttons.filter(pressed).map((button) => button.dataset.code);
  if (labels.length) save(labels);
  else message.textContent = phrases.nothingTicked;
}

/** Gives the reason if the answer may not be sent. */
async function send(unit, labels) {
  const answer = { unit: unit.unit, labels, adjudicated: decides(unit) };
  const { items: [item] } = await api(`${base}leases/`, { units: [unit.unit] });
  if (!item) return phrases.full;
  if (!answer.adjudicated) {
    if (!item.held && !ownLabels(item)) return item.answer?.state === "skipped" ? phrases.skipped : phrases.full;
    // A correction keeps the note, and the marked words of the labels that stay.
    answer.spans = item.answer?.spans.filter((span) => labels.includes(span.label));
    answer.note = item.answer?.note;
    answer.replaces = unit.answer?.key ?? null;
  }
  const content = JSON.stringify([answer.unit, labels]);
  if (attempt?.content !== content) attempt = { content, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  await api(`${base}answers/`, { ...answer, key: attempt.key, suggestion: unit.suggestion });
  if (!answer.adjudicated) unit.answer = { key: attempt.key, state: "labelled", labels };
  attempt = null;
  return null;
}

async function save(labels) {
  const row = line;
  const unit = unitOf(row);
  saving = true;
  const refusal = await send(unit, labels).catch((error) => {
    if (error.status !== 409) return error instanceof Refusal ? error.message : phrases.offline;
    unit.answer = error.body.answer;
    return phrases.stale;
  });
  saving = false;
  message.textContent = refusal ?? "";
  if (refusal) return;
  document.getElementById("announcement").textContent = phrases.saved;
  let next = row;
  while (next?.dataset.unit === row.dataset.unit) next = next.nextElementSibling;
  close(next ?? row);
  // The answer is stored, so a failure to show it is no failure of the save.
  await redraw(unit.unit).catch(() => (row.querySelector(".verdict").textContent = phrases.saved));
}

/** The server says what the unit's labels are now, for they may depend on other people's answers. */
async function redraw(id) {
  const reply = await fetch(`${location.pathname}?unit=${id}`);
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  units[id] = JSON.parse(fresh.getElementById("setup").textContent).units[id] ?? units[id];
  for (const verdict of document.querySelectorAll(`[data-unit="${id}"] .verdict`)) {
    verdict.replaceWith(fresh.querySelector(".verdict").cloneNode(true));
  }
}

const lines = document.querySelector(".lines");

lines.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button || saving) return;
  if (button.matches("[data-label]")) open(button.closest("li"));
  else if (button.matches("[data-save]")) saveTicked();
  else if (button.matches("[data-none]")) save([]);
  else if (button.matches("[data-close]")) close();
  else {
    choose(button);
    editor.focus();
  }
});

// Keys are bound by their place on the keyboard, as on the labelling screen.
lines.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.repeat || saving || !buttons.length) return;
  const row = event.target.closest("li");
  const editing = !editor.hidden && row === line;
  const key = event.code.match(/^(?:Digit|Numpad|Key)(.)$/)?.[1].toLowerCase();
  const button = key && buttons.find((button) => button.dataset.key === key);
  if (button || key === "0") {
    if (!editing) open(row);
    // A decision overrules other people, so its warning is seen before any key can store it.
    if (!editing && decides(unitOf(row)) && !(button && multi)) return;
    if (button) choose(button);
    else save([]);
  } else if (event.key === "Enter" && !event.target.matches("a, button")) {
    if (editing) saveTicked();
    else open(row);
  } else if (event.key === "Escape" && editing) close();
  else return;
  event.preventDefault();
});
