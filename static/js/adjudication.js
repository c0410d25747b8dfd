// Adjudication: a manager takes one person's answer or makes their own, with the keys of the labelling screen.

import { begin, boxes, current, list, save, saving, select, step, suspects, tick, warn } from "./deciding.js";
import { commandFor, mayRepeat } from "./label/keys.js";

const undoable = []; // the unit, address and request that take back each decision, oldest first
const touched = new WeakSet();

/** `{last, spans, voices, ruling}`. A voice and the ruling have label codes and places in `spans`. */
const about = () => JSON.parse(current.querySelector("script").textContent);
const ticked = (name) => boxes(name).filter((box) => box.checked && !box.disabled).map((box) => box.value);
const voices = () => [...current.querySelectorAll("[data-voice]")];
const answerOf = (button) => about().voices[button.dataset.voice - 1];
const same = (one, other) => one.length === other.length && one.every((item) => other.includes(item));

/** A span goes with its label, and whoever said exactly what is ticked is shown as taken. */
function refresh() {
  const labels = ticked("labels");
  const { spans } = about();
  for (const box of boxes("spans")) box.disabled = !labels.includes(spans[box.value].label);
  for (const button of voices()) {
    const answer = answerOf(button);
    const agrees = same(answer.labels, labels) && same(answer.spans, ticked("spans").map(Number));
    button.ariaPressed = String(agrees && (touched.has(current) || !("tied" in current.dataset)));
  }
  warn("");
}

function take(button) {
  const { labels, spans } = answerOf(button);
  touched.add(current);
  tick((box) => spans.includes(Number(box.value)), "spans");
  tick((box) => labels.includes(box.value));
}

/** With nobody taken, ← takes the first person and → the last. After that they go round the answers that differ. */
function takeNext(by) {
  const all = voices();
  const taken = all.findIndex((button) => button.ariaPressed === "true");
  if (taken < 0) return all.length && take(all.at(by < 0 ? 0 : -1));
  const around = all.map((_, n) => all.at((taken + by * (n + 1)) % all.length));
  const next = around.find((button) => button.ariaPressed !== "true");
  return next && take(next);
}

const showUndo = () => (list.querySelector("[data-undo]").disabled = !undoable.length);

async function decide(body) {
  const { last, spans, ruling } = about();
  const before = ruling ? { ...ruling, spans: ruling.spans.map((n) => spans[n]) } : { state: "withdrawn" };
  const { action, dataset } = current;
  // If the reply is lost, the same decision is sent again under the same key.
  const said = JSON.stringify(body);
  if (dataset.said !== said) Object.assign(dataset, { said, key: crypto.getRandomValues(new Uint32Array(4)).join("-") });
  const reply = await save(action, { ...body, last, key: dataset.key });
  if (reply) undoable.push({ unit: dataset.unit, action, body: { ...before, last: reply.id } });
  showUndo();
}

function submit() {
  if ("tied" in current.dataset && !touched.has(current)) return warn(list.dataset.undecided);
  const { spans } = about();
  return decide({ labels: ticked("labels"), spans: ticked("spans").map((n) => spans[n]), note: current.elements.note.value });
}

async function undo() {
  if (!undoable.length) return;
  const { unit, action, body } = undoable.at(-1);
  const address = new URL(location.href);
  address.searchParams.set("unit", unit);
  const reply = await save(action, body, address);
  if (!reply) return;
  undoable.pop();
  for (const earlier of undoable) if (earlier.unit === unit) earlier.body.last = reply.id;
  select(suspects().find((form) => form.dataset.unit === unit));
  showUndo();
}

const COMMANDS = {
  label: (code) => boxes().find((box) => box.value === code).click(),
  none: () => current.querySelector("[data-clear]").click(),
  erase: () => current.querySelector("[data-withdraw]")?.click(),
  note: () => current.elements.note.focus(),
  back: () => takeNext(-1),
  forward: () => takeNext(1),
  up: () => step(-1),
  down: () => step(1),
  skip: () => step(1),
  save: submit,
  undo,
};

function press(event) {
  const command = commandFor(event);
  const [name, argument] = command ?? [];
  const typing = event.target.name === "note";
  if (typing && name === "cancel") current.focus();
  if (!COMMANDS[name] || (typing && name !== "save") || (name === "save" && event.target.matches("a, button"))) return;
  if (!current?.isConnected && name !== "undo") return;
  event.preventDefault();
  if (!saving && (!event.repeat || mayRepeat(command))) COMMANDS[name](argument);
}

list.addEventListener("click", ({ target }) => {
  if (target.matches("[name=labels]") || target.closest("[data-clear]")) touched.add(current);
  if (target.closest("[data-undo]")) undo();
  if (target.closest("[data-withdraw]")) decide({ state: "withdrawn" });
  if (target.matches("[data-voice]")) {
    select(target.closest(".suspect"));
    take(target);
  }
});
begin({ press, submit, change: refresh });
