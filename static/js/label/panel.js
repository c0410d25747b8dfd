// Everything around the text: labels, the suggestion, hints and the state of saving. Boxes never change size.

import { element } from "../page.js";
import { tally } from "./answers.js";
import { waiting } from "./outbox.js";
import { scheme } from "./passage.js";
import { connection, phrase, setup } from "./server.js";

export const part = (id) => document.getElementById(id);
export const readingAddress = (item) => `${setup.pages}documents/${item.document.id}/?at=${item.pieces[0][0]}`;

const percent = (share) => `${Math.round(share * 100)}%`;
const chip = (code, share) => {
  const { name = code, colour = "var(--edge)" } = scheme.get(code) ?? {};
  const figure = share !== undefined && element("b", {}, ` ${percent(share)}`);
  return element("span", { class: "chip", style: `--label: ${colour}` }, name, figure);
};

export function chips(labels, scores = {}) {
  if (labels.length) return labels.map((code) => chip(code, scores[code]));
  const shares = Object.values(scores);
  const figure = shares.length > 0 && element("b", {}, ` ${percent(1 - Math.max(...shares))}`);
  return [element("span", { class: "chip" }, phrase("none"), figure)];
}

function showOffer(draft) {
  const { offer, item } = draft ?? {};
  const source = draft?.confirming ? "previous" : offer?.model === null ? "imported" : "suggestion";
  const title = !item ? "" : phrase(offer ? source : item.blind ? "blind" : "noSuggestion");
  part("offer-text").replaceChildren(
    element("span", { class: "muted" }, title),
    ...(offer ? chips(offer.labels, offer.scores) : []),
  );
  part("accept").disabled = !offer;
}

function hint({ draft, cursor, merging }) {
  if (cursor) return phrase(cursor.purpose === "mark" ? "marking" : "splitting");
  if (merging) return phrase("merging");
  if (!draft) return "";
  if (draft.wholeSentence) return phrase("wholeSentence", { count: draft.companions.length + 1 });
  if (draft.item.recheck && draft.before?.key === draft.item.answer?.key) return draft.item.why;
  if (draft.before?.state === "skipped") return phrase("youSkipped");
  if (draft.before?.state === "labelled") {
    return phrase(draft.changed ? "changed" : draft.labels.size ? "youAnswered" : "youAnsweredNone");
  }
  return draft.item.taken ? phrase("taken") : setup.document ? "" : draft.item.why;
}

export function showPanel(desk) {
  const { draft, cursor, merging, message } = desk;
  for (const button of part("labels").querySelectorAll("[data-label]")) {
    const { label } = button.dataset;
    button.ariaPressed = draft?.labels.has(label) ?? false;
    button.classList.toggle("suggested", draft?.offer?.labels.includes(label) ?? false);
  }
  const modes = { sentence: draft?.wholeSentence, merge: merging, mark: false, split: false };
  if (cursor) modes[cursor.purpose] = true;
  for (const [name, on] of Object.entries(modes)) {
    document.querySelector(`[data-command=${name}]`)?.setAttribute("aria-pressed", Boolean(on));
  }
  showOffer(draft);
  const text = message || hint(desk);
  if (part("hint").textContent !== text) part("hint").textContent = text;
  part("hint").className = message || cursor || merging || draft?.wholeSentence ? "telling" : "";
  if (part("note").value !== (draft?.note ?? "")) part("note").value = draft?.note ?? "";
  part("note").disabled = !draft;
  part("to-history").hidden = !draft;
  if (draft) {
    part("title").textContent = part("title").title = draft.item.document.title;
    part("to-reading").href = readingAddress(draft.item);
    part("to-history").href = `${setup.pages}units/${draft.item.unit}/history/`;
  }
  part("mine").textContent = tally.mine.toLocaleString(document.documentElement.lang);
}

export function showSaving() {
  const entries = waiting();
  const refused = entries.some((entry) => entry.trouble);
  const { state } = connection;
  const saving = part("saving");
  saving.dataset.state = refused ? "refused" : entries.length ? "unsaved" : "saved";
  saving.dataset.connection = state;
  saving.textContent = entries.length ? phrase("unsaved", { count: entries.length }) : phrase("saved");
  const alarm = state === "signedOut" ? state : refused ? "refused" : state === "away" ? state : "idle";
  for (const notice of part("alarms").children) notice.hidden = notice.dataset.alarm !== alarm;
}
