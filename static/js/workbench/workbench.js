// The workbench: one block of the set is open, and is tried on the corpus as it changes.

import { api, element, Refusal } from "../page.js";
import { byId, data, filled, labels, words } from "./data.js";
import { area, paint, select } from "./editor.js";
import { showTrial } from "./results.js";
import * as shelf from "./shelf.js";

const PAUSE = 60; // ms after a key
const RETRY = 3000; // ms after a trial that found no server or no worker
const results = byId("results");
let opened = null; // the saved block, as it was when opened; null for a new one
let untouched = ""; // the text that can be left without asking
let view = { show: "matches", page: 1 };
let label = labels[0]?.code;
let theirs = null; // someone else's text of the open block
let trying = false;
let timer;

const why = (error) => (error instanceof Refusal ? error.message : words.offline);
const mayLeave = () => area.value === untouched || confirm(words.discard);
const edit = () => ({ text: area.value, was: opened?.text ?? null });

function showMistake(error) {
  const mistake = error.body?.line ? error.body : null;
  const message = element(mistake ? "button" : "span", { class: "bad" }, `✗ ${why(error)}`);
  if (mistake) message.addEventListener("click", () => select(mistake));
  byId("verdict").replaceChildren(message);
  results.classList.add("stale");
  paint(mistake);
}

/** One trial is under way at a time, and is followed by another if the draft has changed meanwhile. */
async function tryOut() {
  if (trying) return;
  trying = true;
  results.ariaBusy = "true";
  const wanted = () => JSON.stringify({ ...edit(), ...view });
  let sent, trial;
  while (sent !== wanted()) {
    sent = wanted();
    trial = await api(`${data.api}try/`, JSON.parse(sent)).catch((error) => error);
  }
  trying = false;
  results.ariaBusy = "false";
  if (trial instanceof Error) {
    if (!trial.body?.line) tryLater(RETRY);
    return showMistake(trial);
  }
  shelf.measure();
  results.classList.remove("stale");
  label = trial.label ?? label;
  view.page = trial.page;
  showTrial(trial, view.show);
}

function tryLater(pause) {
  clearTimeout(timer);
  timer = setTimeout(tryOut, pause);
}

function showState() {
  const unsaved = area.value !== opened?.text;
  byId("unsaved").hidden = !unsaved;
  byId("save").disabled = !unsaved;
  paint(null);
}

function open(block, text = block?.text) {
  opened = block ?? null;
  untouched = area.value = text ?? "";
  byId("bare").hidden = text !== undefined;
  byId("bench").hidden = text === undefined;
  byId("clash").hidden = true;
  byId("delete").hidden = !block;
  byId("name").textContent = block?.name ?? (area.value.startsWith("list") ? words.untitledList : words.untitled);
  history.replaceState(null, "", block ? `?${new URLSearchParams({ [block.kind]: block.name })}` : location.pathname);
  shelf.mark(shelf.keyOf(opened))?.scrollIntoView({ block: "nearest" });
  view = { show: "matches", page: 1 };
  showState();
  if (text !== undefined) return tryOut();
}

/** Runs an action, and shows a refusal above the bench. */
async function attempt(action) {
  byId("refusal").hidden = true;
  try {
    await action();
  } catch (error) {
    Object.assign(byId("refusal"), { hidden: false, textContent: why(error) }).scrollIntoView({ block: "nearest" });
  }
}

const firstBlock = () => shelf.find(document.querySelector("#blocks [data-key]")?.dataset.key) ?? data.set.blocks[0];

async function adopt(set, key) {
  data.set = set;
  shelf.draw();
  await open(shelf.find(key) ?? firstBlock());
}

async function save() {
  const sent = edit();
  byId("save").disabled = true;
  try {
    data.set = await api(data.api, sent);
  } catch (error) {
    showState();
    if (error.status !== 409) return showMistake(error);
    theirs = error.body.current;
    const clash = Object.assign(byId("clash"), { hidden: false });
    clash.querySelector("p").textContent = error.message;
    clash.querySelector("pre").textContent = theirs;
    return;
  }
  const [typed, caret, kept] = [area.value, area.selectionStart, view];
  const block = shelf.find(shelf.keyOf(data.set.saved));
  shelf.draw();
  open(block, typed === sent.text ? block.text : typed);
  [untouched, view] = [block.text, kept];
  area.setSelectionRange(caret, caret);
}

async function startFrom(unit, code) {
  const { text } = await api(`${data.api}draft/`, { unit, code: code || null });
  document.querySelector(".desk").scrollTop = 0;
  await open(null, text);
}

function add(kind) {
  if (!mayLeave()) return;
  const stem = kind === "list" ? "список" : "шаблон";
  let n = 1;
  while (shelf.find(`${kind} ${stem}-${n}`)) n += 1;
  const [before, word] =
    kind === "list" ? [":\n  ", "например, к примеру"] : [`\n  label: ${label ?? "?"}\n  match: `, "например"];
  const head = `${kind} ${stem}-${n}${before}`;
  open(null, head + word + (kind === "list" ? "" : "\n  example: \n  miss: "));
  area.focus();
  area.setSelectionRange(head.length, head.length + word.length);
}

const clicks = {
  "add-template": () => add("template"),
  "first-template": () => add("template"),
  "add-list": () => add("list"),
  save,
  "keep-mine": () => {
    opened = theirs === null ? null : { ...opened, text: theirs };
    return save();
  },
  "take-theirs": async () => adopt(await api(data.api), shelf.keyOf(opened)),
  delete: async () => {
    const { kind, name, text } = opened;
    if (confirm(filled(words.delete, { name })))
      await adopt(await api(`${data.api}delete/`, { kind, name, was: text }));
  },
  reset: async () => confirm(words.reset) && adopt(await api(`${data.api}reset/`, {}), shelf.keyOf(opened)),
  import: () => byId("file").click(),
  "notation-switch": () => {
    byId("notation-switch").ariaExpanded = String(byId("notation").hidden);
    byId("notation").hidden = !byId("notation").hidden;
  },
};
for (const [id, action] of Object.entries(clicks)) byId(id).addEventListener("click", () => attempt(action));

document.querySelector(".workbench").addEventListener("click", ({ target }) => {
  const { key, show, turn, draft, kind } =
    target.closest("[data-key], [data-show], [data-turn], [data-draft]")?.dataset ?? {};
  if (key && mayLeave()) attempt(() => open(shelf.find(key)));
  if (draft && mayLeave()) attempt(() => startFrom(draft, kind === "wrong" ? null : label));
  if (turn) results.scrollIntoView();
  if (show || turn) {
    view = show ? { show, page: 1 } : { ...view, page: Math.max(1, view.page + Number(turn)) };
    tryOut();
  }
});

byId("file").addEventListener("change", ({ target }) => {
  const [file] = target.files;
  const form = new FormData();
  form.append("file", file);
  target.value = "";
  if (data.set.blocks.length && !confirm(filled(words.import, { name: file.name }))) return;
  attempt(async () => adopt(await api(`${data.api}file/`, form), shelf.keyOf(opened)));
});

area.addEventListener("input", () => {
  showState();
  view.page = 1;
  tryLater(PAUSE);
});
addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || event.code !== "KeyS" || byId("bench").hidden) return;
  event.preventDefault();
  byId("save").click();
});
addEventListener("beforeunload", (event) => area.value !== untouched && event.preventDefault());

const query = new URLSearchParams(location.search);
shelf.draw();
if (query.has("unit")) await attempt(() => startFrom(query.get("unit"), query.get("label")));
if (byId("bench").hidden)
  await open(
    shelf.find(`template ${query.get("template")}`) ?? shelf.find(`list ${query.get("list")}`) ?? firstBlock(),
  );
