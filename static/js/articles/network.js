// Draws a clause's syntaxemes in a row, with syntax in solid arcs above them and roles in dashed arcs below.

import { download, api, element, pageData } from "../page.js";

const words = pageData("network-words");
const dialog = document.getElementById("network");
const drawing = dialog.querySelector(".drawing");
const glossary = dialog.querySelector(".glossary");
const ruler = document.createElement("canvas").getContext("2d");
const [GAP, STEP, LINE, MARGIN] = [14, 27, 15, 14];
let asked = 0;

/** Colours and faces are written into the drawing, so that it looks the same in a file. */
const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}

function caption(text, size, face, colour) {
  ruler.font = `${size}px ${themed(face)}`;
  const look = { "font-size": size, "font-family": themed(face), fill: themed(colour), "text-anchor": "middle" };
  return { width: ruler.measureText(text).width, at: (x, y) => shape("text", { x, y, ...look }, text) };
}

function captions({ text, lemma, pos, morphology, predicate, implied, outside }) {
  const tags = Object.entries(morphology).map(([name, value]) =>
    name === "Mood" && value === "Imp" ? "Imper" : value,
  );
  const grammar = [pos, ...tags];
  const rows = Array.from({ length: Math.ceil(grammar.length / 3) }, (_, n) =>
    grammar.slice(3 * n, 3 * n + 3).join(" "),
  );
  const notes = [words.predicates[predicate], implied && `(${implied})`, outside && words.outside].filter(Boolean);
  return [
    caption(text, 17, "serif", outside ? "muted" : "ink"),
    caption(lemma, 13, "serif", "muted"),
    ...rows.map((row) => caption(row, 10, "mono", "muted")),
    ...notes.map((note) => caption(note, 11, "sans", "accent")),
  ];
}

/** Gives each edge the lowest level that is clear of all shorter ones. */
function levelled(edges) {
  const arcs = edges.map((edge) => ({
    ...edge,
    low: Math.min(edge.from, edge.to),
    high: Math.max(edge.from, edge.to),
  }));
  arcs.sort((a, b) => a.high - a.low - (b.high - b.low));
  for (const [n, arc] of arcs.entries()) {
    const under = arcs.slice(0, n).filter((other) => other.low < arc.high && arc.low < other.high);
    arc.level = 1 + Math.max(0, ...under.map((other) => other.level));
  }
  return arcs;
}

/** Where an arc meets a box: ends are spread along it, the highest arcs nearest to the middle. */
function foot(arcs, arc, id, box) {
  const order = (each) => (each.low === id ? 1000 - each.level : each.level);
  const ends = arcs.filter((each) => each.low === id || each.high === id).sort((a, b) => order(a) - order(b));
  return (
    box.x + box.width / 2 + (ends.indexOf(arc) - (ends.length - 1) / 2) * Math.min(11, box.width / (ends.length + 1))
  );
}

function drawArcs(arcs, boxes, base, isRole) {
  const [way, colour] = isRole ? [1, "accent"] : [-1, "muted"];
  const stroke = themed(colour);
  const drawn = arcs.map((arc) => {
    const [from, to] = [arc.from, arc.to].map((id) => foot(arcs, arc, id, boxes[id]));
    const y = base + way * STEP * arc.level;
    const bend = Math.sign(to - from) * 8;
    const d = `M${from} ${base}V${y - way * 8}Q${from} ${y} ${from + bend} ${y}H${to - bend}Q${to} ${y} ${to} ${y - way * 8}V${base + way * 7}`;
    const name = caption(arc.name, 11, "mono", isRole ? "accent" : "ink");
    const plate = { x: (from + to - name.width) / 2 - 5, y: y - 8.5, width: name.width + 10, height: 17, rx: 8.5 };
    const line = shape(
      "g",
      { class: isRole ? "role" : "syntax", stroke, fill: "none", "stroke-width": isRole ? 1.5 : 1.1 },
      shape("path", { d, "stroke-dasharray": isRole ? "5 3" : "none" }),
      isRole
        ? shape("circle", { cx: to, cy: base + 4.5, r: 3 })
        : shape("path", { d: `M${to} ${base - 1}l-3 -7h6z`, fill: stroke }),
    );
    return [
      line,
      [
        shape("rect", { ...plate, fill: themed("surface"), stroke: isRole ? stroke : "none" }),
        name.at((from + to) / 2, y + 3.5),
      ],
    ];
  });
  return [...drawn.map(([line]) => line), ...drawn.flatMap(([, name]) => name)];
}

function draw({ syntaxemes, edges }) {
  const [syntax, roles] = ["syntax", "role"].map((kind) => levelled(edges.filter((edge) => edge.kind === kind)));
  const room = (arcs) => MARGIN + STEP * Math.max(0, ...arcs.map((arc) => arc.level));
  let width = 2;
  const boxes = syntaxemes.map((syntaxeme) => {
    const lines = captions(syntaxeme);
    const box = { ...syntaxeme, lines, x: width, width: Math.max(80, ...lines.map((line) => line.width + 20)) };
    width += box.width + GAP;
    return box;
  });
  width += 2 - GAP;
  const top = room(syntax);
  const tall = 22 + LINE * Math.max(...boxes.map((box) => box.lines.length));
  const height = top + tall + room(roles);
  const drawBox = (box) => {
    const frame = { stroke: themed(box.predicate ? "accent" : "edge"), "stroke-width": box.predicate ? 2 : 1 };
    const look = {
      ...frame,
      rx: 7,
      fill: themed(box.outside ? "surface" : "paper"),
      "stroke-dasharray": box.outside ? "2 3" : "none",
    };
    const lines = box.lines.map((line, n) => line.at(box.x + box.width / 2, top + 22 + LINE * n + Math.min(n, 2) * 2));
    return shape(
      "g",
      { class: "syntaxeme" },
      shape("rect", { x: box.x, y: top, width: box.width, height: tall, ...look }),
      lines,
    );
  };
  const told = edges.map((edge) => `${boxes[edge.from].text} → ${boxes[edge.to].text}: ${edge.name}`).join("; ");
  return shape(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": told || boxes[0].text },
    shape("rect", { width, height, fill: themed("surface") }),
    boxes.map(drawBox),
    drawArcs(syntax, boxes, top, false),
    drawArcs(roles, boxes, top + tall, true),
  );
}

/** Opens the dialog with the network that the API gives for these arguments. */
export async function showNetwork(url, body) {
  const turn = ++asked;
  drawing.replaceChildren();
  glossary.replaceChildren();
  drawing.ariaBusy = "true";
  dialog.showModal();
  const [network] = await Promise.all([
    api(url, body).catch((error) => error),
    document.fonts.load(`17px ${themed("serif")}`),
  ]);
  if (turn !== asked) return;
  drawing.ariaBusy = "false";
  if (!network.syntaxemes?.length) {
    drawing.append(element("p", { class: "notice warning" }, network.message ?? words.empty));
    return;
  }
  drawing.append(draw(network));
  const used = new Set(network.edges.filter((edge) => edge.kind === "role").map((edge) => edge.name));
  glossary.append(
    ...[...used].map((role) => element("span", {}, element("code", {}, role), ` — ${words.roles[role]}`)),
  );
}

dialog.querySelector("[data-download]").addEventListener("click", () => {
  const image = drawing.querySelector("svg");
  if (image) download("network.svg", "image/svg+xml", new XMLSerializer().serializeToString(image));
});
