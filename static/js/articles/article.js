// The article view: choosing a unit, and following the outline.

import { download, element, pageData } from "../page.js";
import { chip, percent } from "./labels.js";
import { showNetwork } from "./network.js";

const { units, labels, source, projectApi, workbench, test, record, name } = pageData("article");
const text = document.querySelector(".article article");
const outline = document.querySelector(".outline");
const panel = document.getElementById("chosen");
const runs = [...text.querySelectorAll(".run")];
const unitOf = (run) => units[run.dataset.unit];
let chosen = null;

function behind(template) {
  const href = workbench && `${workbench}?${new URLSearchParams({ template: template.name })}`;
  const title = element(href ? "a" : "span", { href }, template.name);
  return element("li", {}, chip(labels, template.label, true), title, element("q", { lang: "ru" }, template.words));
}

/** Names the note that the unit needs, if any. */
function stateOf(unit) {
  if (!unit.labels) return unit.hidden ? "hidden" : "unanswered";
  if (!unit.labels.length) return "none";
  const unbacked = unit.labels.some((code) => !unit.templates.some((template) => template.label === code));
  return source === "templates" && unbacked ? "context" : null;
}

function choose(run) {
  chosen = run;
  for (const other of runs) {
    other.classList.toggle("current", other.dataset.unit === run?.dataset.unit && other.dataset.at === run.dataset.at);
  }
  panel.hidden = !run;
  if (!run) return;
  const unit = unitOf(run);
  const scored = (code) => [
    chip(labels, code),
    unit.scores ? element("span", { class: "muted small" }, percent(unit.scores[code])) : "",
  ];
  panel.querySelector("[data-labels]").replaceChildren(...(unit.labels ?? []).flatMap(scored));
  const state = stateOf(unit);
  for (const note of panel.querySelectorAll("[data-state]")) note.hidden = note.dataset.state !== state;
  panel.querySelector("[data-behind]").hidden = !unit.templates.length;
  panel.querySelector(".behind").replaceChildren(...unit.templates.map(behind));
  const draft = panel.querySelector("[data-draft]");
  draft.hidden = !workbench || test.includes(unit.id);
  draft.href = `${workbench}?${new URLSearchParams({ unit: unit.id, label: unit.labels?.[0] ?? "" })}`;
}

function go(run) {
  if (!run) return;
  choose(run);
  run.focus({ preventScroll: true });
  run.scrollIntoView({ block: "nearest" });
}

/** A text outside a project is kept nowhere, so its sentence is sent again. */
function sentenceOf(run) {
  const sentence = { text: "", pieces: [] };
  for (const part of text.querySelectorAll(`[data-at="${run.dataset.at}"]`)) {
    const start = [...sentence.text].length;
    sentence.text += part.textContent;
    if (part.dataset.unit === run.dataset.unit) sentence.pieces.push([start, [...sentence.text].length]);
  }
  return sentence;
}

function openFromAddress() {
  const entry = /^#label-\d+$/.test(location.hash) && document.querySelector(location.hash);
  if (!entry) return;
  entry.open = true;
  entry.querySelector("[data-go]")?.click();
  history.replaceState(null, "", location.pathname + location.search);
}

text.addEventListener("click", ({ target }) => getSelection().isCollapsed && choose(target.closest(".run")));
text.addEventListener("keydown", ({ key, target, altKey, shiftKey }) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (step && !altKey && !shiftKey) go(runs[runs.indexOf(target) + step]);
  else if (key === "Enter") choose(target);
  else if (key === "Escape") choose(null);
});
panel.querySelector("[data-close]").addEventListener("click", () => choose(null));
panel.querySelector("[data-network]").addEventListener("click", () => {
  if (projectApi) showNetwork(`${projectApi}units/${unitOf(chosen).id}/network/?at=${chosen.dataset.at}`);
  else showNetwork("/api/network/", sentenceOf(chosen));
});
outline.addEventListener(
  "click",
  ({ target }) => target.dataset.go && go(runs.find((run) => run.dataset.unit === target.dataset.go)),
);
outline.addEventListener(
  "toggle",
  () => {
    const code = outline.querySelector("[open]")?.dataset.label;
    for (const run of runs) run.classList.toggle("aside", code !== undefined && !unitOf(run).labels?.includes(code));
  },
  { capture: true },
);
addEventListener("hashchange", openFromAddress);
document
  .getElementById("download")
  ?.addEventListener("click", () => download(`${name}.jsonl`, "application/jsonl", `${record}\n`));

if (runs.length) runs[0].tabIndex = 0;
openFromAddress();
const wanted = Number(new URLSearchParams(location.search).get("unit"));
go(runs.find((run) => unitOf(run).id === wanted));
