// Turns a figure of analysis/figures.py into Plotly's data and layout.

import { element } from "../page.js";

const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false, doubleClick: false };
const CHARACTER = 6.6; // the mean width of a tick's letter, in pixels
const NARROW = 420;

let loading;

/** Plotly is large, so a page shows and responds before it is loaded. */
export function plotly() {
  loading ??= new Promise((resolve, reject) => {
    const script = element("script", { src: new URL("../../plotly/plotly.min.js", import.meta.url) });
    [script.onload, script.onerror] = [() => resolve(window.Plotly), reject];
    document.head.append(script);
  });
  return loading;
}

/** Plotly reads some HTML in every string that it shows. */
const escaped = (text) =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("\n", "<br>");

/** A copy with colours taken from the theme and all other strings escaped. */
function prepared(value, key = "") {
  if (Array.isArray(value)) return value.map((item) => prepared(item, key));
  if (value && typeof value === "object") {
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, prepared(item, name)]));
  }
  if (typeof value !== "string") return value;
  const variable = /color|family/.test(key) && value.match(/^var\((--[\w-]+)\)$/);
  return variable ? getComputedStyle(document.documentElement).getPropertyValue(variable[1]).trim() : escaped(value);
}

function merged(defaults, given) {
  const result = { ...defaults, ...given };
  for (const [name, value] of Object.entries(defaults)) {
    if (value?.constructor === Object && given?.[name]?.constructor === Object) result[name] = merged(value, given[name]);
  }
  return result;
}

/** Lines of about `length` characters, broken between words. What does not fit in `most` lines is cut. */
function wrapped(text, length, most = Infinity) {
  const lines = [];
  for (const word of text.split(/[ \n]+/)) {
    if (lines.length && lines.at(-1).length + word.length < length) lines[lines.length - 1] += ` ${word}`;
    else lines.push(word);
  }
  if (lines.length > most) lines.push(lines.splice(most - 1).join(" "));
  return lines.map((line) => (line.length > length ? `${[...line].slice(0, length - 1).join("")}…` : line)).join("\n");
}

function axis(figure, letter, width) {
  const given = { ...figure.layout[`${letter}axis`] };
  const names = [...new Set(given.categoryarray ?? figure.traces.flatMap((trace) => trace[letter] ?? []))];
  if (!given.type && typeof names[0] === "string") {
    Object.assign(given, { type: "category", showgrid: false, categoryorder: "array", categoryarray: names });
    given.tickvals ??= names.map((_, n) => n);
    given.ticktext ??= names;
  }
  const length = letter === "y" ? Math.round((0.32 * width) / CHARACTER) : 18;
  given.ticktext &&= given.ticktext.map((text) => wrapped(text, length, 2));
  const title = { font: { size: 12, color: "var(--muted)" }, standoff: 10 };
  const look = { gridcolor: "var(--line)", zeroline: false, ticks: "", ticklabelstandoff: 5 };
  return merged({ ...look, title, automargin: true, fixedrange: true }, given);
}

function laidOut(figure, width) {
  const font = { family: "var(--sans)", size: width < NARROW ? 11 : 12, color: "var(--ink)" };
  const defaults = {
    height: 360,
    margin: { l: 8, r: 12, t: 8, b: 8 },
    font,
    paper_bgcolor: "var(--surface)",
    plot_bgcolor: "var(--surface)",
    separators: document.documentElement.lang === "ru" ? ",\u00a0" : ".,",
    hovermode: "closest",
    hoverlabel: { align: "left", bgcolor: "var(--surface)", bordercolor: "var(--edge)", font },
    legend: { orientation: "h", traceorder: "normal", x: 0, y: 1.02, yanchor: "bottom" },
    dragmode: false,
  };
  return { ...merged(defaults, figure.layout), width, xaxis: axis(figure, "x", width), yaxis: axis(figure, "y", width) };
}

const traces = (figure) => figure.traces.map((trace) => ({ hoverinfo: trace.hovertext ? "text" : "all", ...trace }));

export async function draw(plot, figure, width) {
  const layout = width < NARROW ? merged(figure.layout, figure.narrow) : figure.layout;
  const drawing = prepared({ data: traces(figure), layout: laidOut({ ...figure, layout }, width) });
  await (await plotly()).react(plot, { ...drawing, config: CONFIG });
}

/** An image leaves the page, so it carries its own title and caveat. */
export function forImage(figure) {
  const layout = laidOut(figure, Math.max(900, figure.min_width + 200));
  const caveat = wrapped(figure.caveat, 125);
  const room = 60 + 16 * caveat.split("\n").length + (layout.xaxis.side === "top" ? 70 : 45);
  layout.height += room;
  layout.margin = { l: 20, r: layout.margin.r + 20, t: room, b: 20 };
  layout.title = { text: figure.title, x: 0.02, y: 1 - 24 / layout.height, yanchor: "top", font: { size: 18 } };
  layout.title.subtitle = { text: caveat, font: { size: 12, color: "var(--muted)" } };
  return prepared({ data: traces(figure), layout });
}
