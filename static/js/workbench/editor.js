// The text of a template: coloured, with a mistake underlined where it stands.

import { element } from "../page.js";
import { byId } from "./data.js";

const COLOURS = [
  ["grammar", /\[[^\]\n]*\]|\b[a-z]+(?::[a-z]+)?:/g],
  ["mention", /@[\p{L}\d_-]+/gu],
  ["remark", /^[ \t]*#.*|(?<=^[ \t]+(?:example|miss):).*/gm],
  ["keyword", /^(?:template|list)\b|^[ \t]+[a-z]+:/gm],
];

export const area = byId("text");

/** The server counts lines and code points from 1. */
function extent({ line, column, length }) {
  const lines = area.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  const letters = [...(lines[line - 1] ?? "")];
  const upTo = (n) => start + letters.slice(0, n).join("").length;
  return [upTo(column - 1), upTo(column - 1 + length)];
}

export function paint(mistake) {
  let text = `${area.value} `;
  const classes = Array(text.length).fill("");
  for (const [name, pattern] of COLOURS) {
    for (const found of text.matchAll(pattern)) classes.fill(name, found.index, found.index + found[0].length);
  }
  if (mistake) {
    const [start, end] = extent(mistake);
    if (start === end) {
      // Something is missing at the end of a line, so a space stands for it.
      text = `${text.slice(0, start)}\u00a0${text.slice(start)}`;
      classes.splice(start, 0, "");
    }
    classes.fill("mistake", start, Math.max(end, start + 1));
  }
  const starts = [...classes.keys()].filter((n) => classes[n] !== classes[n - 1]);
  const parts = starts.map((start, n) => element("span", { class: classes[start] }, text.slice(start, starts[n + 1])));
  area.previousElementSibling.replaceChildren(...parts);
  area.ariaInvalid = String(Boolean(mistake));
}

export function select(mistake) {
  area.focus();
  area.setSelectionRange(...extent(mistake));
}

area.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || event.ctrlKey || event.metaKey || !area.selectionStart) return;
  event.preventDefault();
  // Unlike setRangeText, this keeps the undo history.
  document.execCommand("insertText", false, "\n  ");
});
