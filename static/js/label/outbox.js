// Answers wait in the browser's storage until the server has them.
//
// Each answer has a storage key of its own, so two tabs never overwrite each other. Both may send the same answer:
// the server stores it once, and neither sends the next before it has the reply, so the order holds.

import { afterPaint, call, persist, setup } from "./server.js";

/** Fires "change" whenever the waiting answers do, and "answer" when another tab gives one. */
export const outbox = new EventTarget();

const place = (entry) => setup.store + entry.answer.key;
const stored = (entry) => JSON.parse(localStorage.getItem(place(entry)));
const changed = () => outbox.dispatchEvent(new Event("change"));
let sending = null;

/** Entries, oldest first: `{answer, quote, order, trouble?: {detail, theirs?}}`. */
export function waiting() {
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(setup.store))
    .map((key) => JSON.parse(localStorage.getItem(key)))
    .filter(Boolean)
    .sort((a, b) => a.order - b.order);
}

function keep(entry) {
  localStorage.setItem(place(entry), JSON.stringify(entry));
  changed();
}

/** Gives the answer with its key. Throws, and keeps nothing, if the storage is full. */
export function post(fields, quote) {
  // `crypto.randomUUID` is missing on a plain HTTP address in a local network.
  const digits = [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0"));
  const answer = { ...fields, key: digits.join("").replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-") };
  keep({ answer, quote, order: Math.max(Date.now(), (waiting().at(-1)?.order ?? 0) + 1) });
  afterPaint().then(send);
  return answer;
}

/** A refused answer holds back later ones on its own unit only. */
function due() {
  const entries = waiting();
  const stuck = new Set(entries.filter((entry) => entry.trouble).map((entry) => entry.answer.unit));
  return entries.find((entry) => !stuck.has(entry.answer.unit));
}

async function deliver(entry) {
  try {
    await call("answers/", entry.answer);
    localStorage.removeItem(place(entry));
    changed();
  } catch (error) {
    if (!error.status) throw error;
    // Another tab may have settled it while this request was on its way.
    if (JSON.stringify(stored(entry)) !== JSON.stringify(entry)) return;
    const conflict = error.status === 409;
    keep({ ...entry, trouble: { detail: error.message, conflict, theirs: conflict ? error.body.answer : null } });
  }
}

/** Resolves when all that can be sent has been. */
export function send() {
  sending ??= persist(async () => {
    for (let entry = due(); entry; entry = due()) await deliver(entry);
  }).finally(() => {
    sending = null;
    if (due()) send();
  });
  return sending;
}

/** Send a refused answer again; in a conflict, over the other one. */
export function insist({ trouble, ...entry }) {
  if (!stored(entry)) return;
  keep(trouble.conflict ? { ...entry, answer: { ...entry.answer, replaces: trouble.theirs?.key ?? null } } : entry);
  send();
}

export function discard(entry) {
  localStorage.removeItem(place(entry));
  const heir = waiting().find((later) => later.answer.replaces === entry.answer.key);
  if (heir) keep({ ...heir, answer: { ...heir.answer, replaces: entry.answer.replaces } });
  changed();
  send();
}

addEventListener("storage", ({ key, oldValue, newValue }) => {
  if (!key?.startsWith(setup.store)) return;
  if (!oldValue) outbox.dispatchEvent(new CustomEvent("answer", { detail: JSON.parse(newValue).answer }));
  changed();
  // The other tab sends its own answers, unless it is closed first.
  setTimeout(send, 2000);
});
