// The list of answers that the server does not have yet, where a person settles those that it refused.

import { element } from "../page.js";
import { discard, insist, waiting } from "./outbox.js";
import { chips, part } from "./panel.js";
import { phrase } from "./server.js";

function described(title, answer) {
  const said = answer?.state === "labelled" ? chips(answer.labels) : phrase(answer?.state ?? "withdrawn");
  return element("p", { class: "row" }, element("span", { class: "muted" }, phrase(title)), said, answer?.note);
}

function button(name, act) {
  const node = element("button", { type: "button" }, phrase(name));
  node.addEventListener("click", act);
  return node;
}

function entryCard(entry, onDiscard) {
  const { trouble, answer, quote } = entry;
  const card = element("li", {}, element("p", { class: "prose" }, quote), described("thisAnswer", answer));
  if (!trouble) return card;
  const drop = () => {
    discard(entry);
    onDiscard(entry);
  };
  card.append(
    trouble.conflict ? described("otherAnswer", trouble.theirs) : element("p", { class: "bad" }, trouble.detail),
    element(
      "p",
      { class: "row" },
      button(trouble.conflict ? "keepThis" : "tryAgain", () => insist(entry)),
      button(trouble.conflict ? "keepOther" : "discard", drop),
    ),
  );
  return card;
}

export function showUnsaved(onDiscard) {
  const entries = waiting().sort((a, b) => Boolean(b.trouble) - Boolean(a.trouble));
  const cards = entries.map((entry) => entryCard(entry, onDiscard));
  part("unsaved-list").replaceChildren(...(cards.length ? cards : [element("li", {}, phrase("allSaved"))]));
  part("unsaved-list").querySelector("button")?.focus();
}
