// Wires keys, pointer and server to the desk, and redraws after each.

import { answerOn, settle } from "./answers.js";
import { Desk } from "./desk.js";
import { commandFor, mayRepeat } from "./keys.js";
import { outbox, send, waiting } from "./outbox.js";
import { part, readingAddress, showPanel, showSaving } from "./panel.js";
import { passage, selected, sheet, showPassage } from "./passage.js";
import { afterPaint, connection, pause, phrase, setup, Unreachable } from "./server.js";
import { showUnsaved } from "./unsaved.js";
import { Queue, Reading } from "./walks.js";

const walk = new (setup.document ? Reading : Queue)(proceed);
const desk = new Desk(walk);
const PATIENCE = 2000; // keys pressed in a longer wait than this were pressed blind

let backlog = []; // commands that wait for their item
let waitingSince = null;
let busy = false; // a command is waiting for the server
let lastActive = 0;
let bookmarking = 0;

// These need no item and never wait their turn.
const views = {
  help: () => part("help").showModal(),
  criteria: () => part("criteria").showModal(),
  unsaved() {
    part("unsaved").showModal();
    showUnsaved(restore);
  },
  switchMode: () => part(setup.document ? "to-queue" : "to-reading").click(),
  pageUp: () => sheet.scrollBy(0, -0.85 * sheet.clientHeight),
  pageDown: () => sheet.scrollBy(0, 0.85 * sheet.clientHeight),
};

function vertical(sign, extend) {
  if (desk.cursor) return desk.cursor.move(sign * 8, extend);
  if (setup.document && setup.unit !== "text") return sign < 0 ? desk.back() : desk.forward();
  return sheet.scrollBy(0, sign * 100);
}

const gestures = {
  up: (extend) => vertical(-1, extend),
  down: (extend) => vertical(1, extend),
  note: () => part("note").focus(),
  visit: (unit) => walk.visit(unit),
};

const needsItem = ([name]) => !["back", "erase", "undo", "cancel"].includes(name);

function report(error) {
  desk.message = error.name === "QuotaExceededError" ? phrase("storageFull") : error.message;
  if (!error.status && !(error instanceof Unreachable)) reportError(error);
}

function perform([name, ...values]) {
  try {
    const result = name in gestures ? gestures[name](...values) : desk[name](...values);
    if (!(result instanceof Promise)) return;
    busy = true;
    result.catch(report).then(() => {
      busy = false;
      proceed();
    });
  } catch (error) {
    report(error);
  }
}

/** Run the commands whose item has come, then draw. */
function proceed() {
  if (waitingSince !== null && performance.now() - waitingSince >= PATIENCE && backlog.some(needsItem)) {
    backlog = [];
    desk.say("ignoredKeys");
  }
  desk.sync();
  while (backlog.length && !busy) {
    const ready = desk.draft || !needsItem(backlog[0]);
    if (!ready && !walk.finished) break;
    const command = backlog.shift();
    if (ready) perform(command);
    waitingSince = null;
    desk.sync();
  }
  waitingSince = desk.draft && !busy ? null : (waitingSince ?? performance.now());
  draw();
  afterPaint().then(() => walk.fill()).catch((error) => {
    report(error);
    draw();
  });
}

function draw() {
  const { draft } = desk;
  passage.hidden = !draft;
  part("finished").hidden = Boolean(draft) || !walk.finished;
  part("loading").hidden = Boolean(draft) || walk.finished;
  showPanel(desk);
  if (draft) showPassage(draft, desk.cursor, desk.joined);
  // Browsers limit how often the address may change.
  clearTimeout(bookmarking);
  if (!draft || !setup.document) return;
  bookmarking = setTimeout(() => history.replaceState(null, "", readingAddress(draft.item)), 300);
}

function command(...command) {
  if (command[0] in views) return views[command[0]]();
  lastActive = performance.now();
  desk.message = "";
  backlog.push(command);
  proceed();
  if (backlog.length) setTimeout(proceed, PATIENCE);
  return undefined;
}

/** An unsaved answer was discarded: go back to what the server has. */
function restore({ answer, trouble }) {
  if (answerOn({ unit: answer.unit })?.key === answer.key) {
    const known = walk.find(answer.unit)?.answer ?? null;
    const standing = (known?.key ?? null) === answer.replaces ? known : { key: answer.replaces, state: "withdrawn" };
    settle(answer.unit, trouble.conflict ? trouble.theirs : standing, answer);
    desk.forget(answer.unit);
  }
  proceed();
}

addEventListener("keydown", (event) => {
  const dialog = document.querySelector("dialog[open]");
  if (event.target === part("note")) {
    if (["Enter", "Escape"].includes(event.key) && !event.isComposing) part("note").blur();
    return;
  }
  const found = commandFor(event);
  if (!found) return;
  if (dialog) {
    if (found[0] === dialog.id && !event.repeat) dialog.close();
    return;
  }
  // A control that was reached with Tab keeps its own keys.
  if (["save", "accept"].includes(found[0]) && event.target.closest?.("a, button")) return;
  event.preventDefault();
  if (event.repeat && !mayRepeat(found)) return;
  if (!(found[0] in views)) getSelection().removeAllRanges();
  command(...found);
});

// A clicked button does not take the focus, or the next Enter would press it again.
document.addEventListener("mousedown", (event) => {
  if (!event.target.closest("button, #to-history") || event.target.closest("dialog")) return;
  event.preventDefault();
  document.activeElement.blur();
});

document.addEventListener("click", (event) => {
  const { label, command: name } = event.target.closest("[data-label], [data-command]")?.dataset ?? {};
  if (event.target.matches("dialog")) event.target.close();
  if (label === undefined && !name) return;
  getSelection().removeAllRanges();
  document.activeElement.blur();
  if (name) command(name);
  else command("label", label);
});

sheet.addEventListener("click", (event) => {
  const range = desk.draft && selected();
  const unit = Number(event.target.closest("[data-unit]")?.dataset.unit);
  if (!range || range[0] !== range[1]) return;
  if (desk.cursor && unit === desk.draft.item.unit) command("select", ...range);
  else if (desk.cursor) command("cancel");
  else if (unit && unit !== desk.draft.item.unit) command("visit", unit);
});

function takeSelection() {
  const range = desk.draft && selected();
  if (range && range[0] < range[1]) command("select", ...range);
}

// Redrawing the unit clears the browser's selection in it, so a finger's selection is taken only when it is used.
document.addEventListener("mouseup", (event) => !event.target.closest("button") && setTimeout(takeSelection));
part("labels").addEventListener("pointerdown", takeSelection);

part("note").addEventListener("input", ({ target }) => Object.assign(desk.draft, { note: target.value, changed: true }));

outbox.addEventListener("change", () => {
  showSaving();
  if (part("unsaved").open) showUnsaved(restore);
});
outbox.addEventListener("answer", proceed);
connection.addEventListener("change", showSaving);

addEventListener("beforeunload", (event) => {
  // Waiting answers outlive the page, but nobody sends them until it is opened again.
  if (connection.state === "away" && waiting().length) event.preventDefault();
});

/** Follow the retrained model: often while the person works, seldom while they rest. */
async function keepFresh() {
  for (let tick = 0; ; tick += 1) {
    await pause(tick ? 1000 : 200);
    if (document.hidden || (performance.now() - lastActive > 10000 && tick % 10)) continue;
    try {
      if (setup.document && desk.hasAnswered) await walk.lease();
      await walk.refresh();
    } catch (error) {
      if (!(error instanceof Unreachable)) report(error);
    }
    // The suggestion on screen stays, but its words may come later than it did.
    const { suggestion, item } = desk.draft ?? {};
    if (suggestion && !suggestion.words?.length && String(suggestion.labels) === String(item.suggestion?.labels)) {
      suggestion.words = item.suggestion.words;
    }
    if (getSelection().isCollapsed) draw();
  }
}

showSaving();
send();
proceed();
keepFresh();
