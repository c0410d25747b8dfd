// The text on the page: the current unit among its neighbours. Offsets are code points in the document.
//
// The page holds one character for each of the text's and nothing else (codes are drawn by the style sheet),
// so the offset of any place on it can be counted.

import { element } from "../page.js";
import { answerOn } from "./answers.js";
import { flowing } from "./prose.js";
import { setup } from "./server.js";

export const passage = document.getElementById("passage");
export const sheet = document.getElementById("sheet");
export const scheme = new Map(setup.labels.map((label) => [label.code, label]));

const colour = (code) => `--label: ${scheme.get(code)?.colour ?? "var(--edge)"}`;
const EYE_LEVEL = 0.3; // where in the sheet the current unit begins

let shown = { units: null };

const cut = (start, end) => shown.letters.slice(Math.max(0, start - shown.start), Math.max(0, end - shown.start)).join("");

function lay({ start, text, units }) {
  shown = { start, units, letters: flowing(text), nodes: new Map(), looks: new Map() };
  const pieces = units.flatMap(({ unit, pieces }) => pieces.map((piece, i) => ({ unit, piece, later: i > 0 })));
  // A block for each paragraph, so that an answer makes the browser lay out only its own.
  const paragraphs = [element("div")];
  let at = start;
  for (const { unit, piece, later } of pieces.sort((a, b) => a.piece[0] - b.piece[0])) {
    const node = element("span", { "data-unit": unit, "data-continues": later });
    const gap = cut(at, piece[0]);
    const lineEnd = gap.lastIndexOf("\n") + 1;
    if (lineEnd) {
      paragraphs.at(-1).append(gap.slice(0, lineEnd));
      paragraphs.push(element("div"));
    }
    paragraphs.at(-1).append(gap.slice(lineEnd), node);
    shown.nodes.set(unit, [...(shown.nodes.get(unit) ?? []), { node, piece: [Math.max(at, piece[0]), piece[1]] }]);
    at = Math.max(at, piece[1]);
  }
  paragraphs.at(-1).append(cut(at, Infinity));
  passage.replaceChildren(...paragraphs);
}

const tags = (codes) =>
  element("span", { class: "tags" }, codes.map((code) => element("i", { "data-code": code, style: colour(code) })));

/** A piece cut wherever a mark begins or ends. A mark is `{start, end, kind, label?}`. */
function marked([from, to], marks) {
  const inner = marks.flatMap(({ start, end }) => [start, end]).filter((edge) => from < edge && edge < to);
  const edges = [...new Set([from, to, ...inner])].sort((a, b) => a - b);
  return edges.slice(1).map((end, i) => {
    const start = edges[i];
    const over = marks.filter((mark) => mark.start < end && start < mark.end);
    if (!over.length) return cut(start, end);
    const label = over.findLast((mark) => mark.label)?.label;
    const opening = over.filter((mark) => mark.label && mark.start === start).map((mark) => mark.label);
    const attributes = { class: over.map((mark) => mark.kind).join(" "), style: label && colour(label) };
    return element("span", attributes, cut(start, end), opening.length > 0 && tags([...new Set(opening)]));
  });
}

function draftMarks({ spans, offer, labels }, cursor) {
  const kind = (name) => (span) => ({ ...span, kind: name });
  const range = ([start, end]) => ({ start, end });
  return [
    ...(offer?.words ?? []).map(range).map(kind("cue")),
    ...(offer?.spans ?? []).filter((span) => !labels.has(span.label) || !spans.length).map(kind("offered")),
    ...spans.map(kind("marked")),
    ...(cursor?.ranges ?? []).map(range).map(kind(`cursor ${cursor?.purpose}`)),
  ];
}

function neighbourLook(unit) {
  const answer = answerOn(unit);
  if (answer?.state === "skipped") return { codes: ["↷"], marks: [] };
  const labels = answer?.state === "labelled" ? answer.labels : answer ? null : unit.labels;
  const marks = (answer?.spans ?? []).map((span) => ({ ...span, kind: "marked" }));
  return { codes: labels && !labels.length ? ["∅"] : (labels ?? []), marks };
}

function paint(unit, look) {
  const signature = JSON.stringify(look);
  if (shown.looks.get(unit) === signature) return;
  shown.looks.set(unit, signature);
  const codes = look.codes.filter((code) => !look.marks.some((mark) => mark.label === code));
  shown.nodes.get(unit).forEach(({ node, piece }, i) => {
    node.className = `unit ${look.role ?? (look.codes.length ? "answered" : "")}`;
    node.style.cssText = colour(look.codes[0]);
    node.replaceChildren(...marked(piece, look.marks));
    if (codes.length && !i) node.append(tags(codes));
  });
}

/** Scroll to `node` if it is near an edge or beyond it, or else if told to. */
function reveal(node, always) {
  const frame = sheet.getBoundingClientRect();
  const { top, bottom } = node.getBoundingClientRect();
  if (!always && top > frame.top + 24 && bottom < frame.bottom - frame.height * 0.15) return;
  const room = Math.max(24, frame.height - (bottom - top) - 24);
  sheet.scrollTop += top - frame.top - Math.min(frame.height * EYE_LEVEL, room);
}

/** `joined` are the ids of the units that the next command takes together with the current one. */
export function showPassage(draft, cursor, joined) {
  const { context, unit: current } = draft.item;
  const fresh = shown.units !== context.units;
  if (fresh) lay(context);
  for (const unit of context.units) {
    if (unit.unit === current) paint(current, { role: "current", codes: [], marks: draftMarks(draft, cursor) });
    else paint(unit.unit, { ...neighbourLook(unit), role: joined.includes(unit.unit) ? "joined" : undefined });
  }
  if (shown.current !== current) {
    shown.current = current;
    if (setup.unit === "text") sheet.scrollTop = 0;
    else reveal(passage.querySelector(".current"), fresh);
  }
  const head = cursor?.words[cursor.head][0];
  if (cursor && shown.head !== head) reveal(passage.querySelector(".cursor"), false);
  shown.head = head;
}

/** The offsets of what is selected in the passage (equal after a click), or null. */
export function selected() {
  const selection = getSelection();
  if (!selection.rangeCount || !selection.getRangeAt(0).intersectsNode(passage)) return null;
  const range = selection.getRangeAt(0);
  const offset = (node, at) => {
    const before = new Range();
    before.setStart(passage, 0);
    before.setEnd(node, at);
    return shown.start + [...before.toString()].length;
  };
  return [offset(range.startContainer, range.startOffset), offset(range.endContainer, range.endOffset)];
}
