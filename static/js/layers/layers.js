// The card with the maps: its slider, grid, legend and tooltip, and what a lasso leads to.

import { showTexts } from "../figures/texts.js";
import { api, element, Refusal } from "../page.js";
import { saveImage } from "./image.js";
import { drawing, Scatter, SHAPES } from "./scatter.js";

const card = document.getElementById("map");
const words = card.dataset;
const part = (selector) => card.querySelector(selector);
const [slider, choice, tip, sending] = ["[type=range]", "[name=colouring]", ".map-tip", ".map-sending"].map(part);
const numbers = new Intl.NumberFormat(document.documentElement.lang);
const filled = (text, values) => text.replace(/\{(\w+)\}/g, (_, name) => numbers.format(values[name]));
const failure = (error) => (error instanceof Refusal ? error.message : document.getElementById("refusal").dataset.offline);

/** The address keeps the view, so that it can be reloaded and shared. */
function remember(name, value) {
  const address = new URL(location.href);
  address.searchParams.set(name, value);
  history.replaceState(null, "", address);
}

part("[name=label]")?.addEventListener("change", ({ target }) => {
  remember("label", target.value);
  location.reload();
});

const data = await api(words.points).catch((error) => {
  part(".map-body").replaceWith(element("p", { class: "notice error" }, failure(error)));
  throw error;
});
const maps = data.points.map((points, n) => ({
  points,
  title: `${words.layer} ${n + 1}${n < data.frozen ? ` · ${words.frozen}` : ""}`,
}));
// A fixed mixed order, so that no document or label covers another.
const mixed = data.rows.map((_, text) => text).sort((a, b) => ((a * 0.618034) % 1) - ((b * 0.618034) % 1));
const scene = { order: [], colouring: null, chosen: new Set(), hover, choose };
const off = new Set(); // classes that the legend hides
const one = new Scatter(part(".map-plot"), scene);
const plots = [one];
const redraw = () => plots.forEach((plot) => plot.draw());

function hover(text, event) {
  plots.forEach((plot) => plot.mark(text));
  tip.hidden = text === null;
  if (tip.hidden) return;
  const line = ({ title, classes, of }) => element("div", {}, element("span", { class: "muted" }, `${title}: `), classes[of[text]].title);
  const shown = new Set([...data.colourings.slice(0, 2), scene.colouring]);
  tip.replaceChildren(element("p", {}, data.texts[text]), ...[...shown].map(line));
  const beside = (at, size, room) => `${Math.max(4, at + 16 + size < room ? at + 16 : at - 16 - size)}px`;
  tip.style.left = beside(event.clientX, tip.offsetWidth, document.documentElement.clientWidth);
  tip.style.top = beside(event.clientY, tip.offsetHeight, innerHeight);
}

/** Several texts stay lit in every layer until a click on an empty place. */
function choose(texts) {
  scene.chosen = new Set(texts.length > 1 ? texts : []);
  hover(null);
  redraw();
  if (!texts.length) return;
  const bits = new Uint8Array((data.rows.at(-1) >> 3) + 1);
  for (const text of texts) bits[data.rows[text] >> 3] |= 128 >> data.rows[text] % 8;
  const rows = btoa(String.fromCharCode(...bits)).replaceAll("+", "-").replaceAll("/", "_");
  offerToSend(texts.map((text) => data.units[text]));
  const query = new URLSearchParams({ stamp: data.stamp, rows });
  showTexts({ title: filled(words.chosen, { n: texts.length }), texts: `${words.texts}?${query}` });
}

function offerToSend(units) {
  const [button, status, link] = sending.children;
  document.querySelector(".texts-body").before(sending);
  [sending.hidden, button.disabled, link.hidden, status.textContent] = [false, false, true, status.dataset.hint];
  button.onclick = async () => {
    button.disabled = true;
    try {
      status.textContent = filled(words.sent, await api(words.send, { units }));
      link.hidden = false;
    } catch (error) {
      [status.textContent, button.disabled] = [failure(error), false];
    }
  };
}

function arrange() {
  const { classes, of } = scene.colouring;
  scene.order = mixed.filter((text) => !off.has(of[text])).sort((a, b) => classes[of[b]].faint - classes[of[a]].faint);
}

function legendLine({ title, colour, symbol }, kind) {
  const shape = drawing("svg", { viewBox: "-1 -1 2 2" }, drawing("path", { d: SHAPES[symbol] }));
  shape.style.fill = colour;
  const toggle = element("button", { class: "quiet", "aria-pressed": "true" }, shape, title);
  toggle.addEventListener("click", () => {
    if (!off.delete(kind)) off.add(kind);
    toggle.ariaPressed = String(!off.has(kind));
    arrange();
    redraw();
  });
  const texts = mixed.filter((text) => scene.colouring.of[text] === kind);
  const list = element("button", { class: "link number", title: words.list }, numbers.format(texts.length));
  list.addEventListener("click", () => choose(texts));
  return element("li", {}, toggle, list);
}

function colour() {
  scene.colouring = data.colourings[choice.value];
  off.clear();
  arrange();
  part(".map-legend").replaceChildren(...scene.colouring.classes.map(legendLine));
}

function showLayer() {
  const { points, title } = maps[slider.value - 1];
  part("output").value = slider.ariaValueText = title;
  one.show(points, title);
}

function showView(view) {
  part(".map-one").hidden = view === "all";
  part(".map-all").hidden = view !== "all";
  for (const button of card.querySelectorAll("[data-view]")) button.ariaPressed = String(button.dataset.view === view);
}

function cell({ points, title }, n) {
  const [name, box] = [element("button", { class: "quiet" }, title), element("div", { class: "map-plot" })];
  plots.push(new Scatter(box, scene));
  plots.at(-1).show(points, title);
  name.addEventListener("click", () => {
    slider.value = n + 1;
    slider.dispatchEvent(new Event("input"));
    slider.dispatchEvent(new Event("change"));
    part("[data-view=one]").click();
    slider.focus();
  });
  return element("div", {}, name, box);
}

const asked = new URLSearchParams(location.search);
const withheld = data.withheld ? filled(words.withheld, { n: data.withheld }) : "";
const caveat = `${words.method} ${words.caveat} ${withheld}`;
part(".map-caption").textContent = caveat;
choice.append(...data.colourings.map(({ title }, n) => element("option", { value: n, selected: asked.get("colour") === `${n}` }, title)));
if (maps[asked.get("layer") - 1]) slider.value = asked.get("layer");
colour();
showView(asked.get("view") === "all" ? "all" : "one");
showLayer();
part(".map-all").append(...maps.map(cell));
card.ariaBusy = "false";
requestAnimationFrame(() => import("../figures/figures.js")); // the curves below wait for the maps

addEventListener("themechange", redraw);
slider.addEventListener("input", showLayer);
slider.addEventListener("change", () => remember("layer", slider.value));
choice.addEventListener("change", () => {
  remember("colour", choice.value);
  colour();
  redraw();
});
for (const button of card.querySelectorAll("[data-view]")) {
  button.addEventListener("click", () => {
    remember("view", button.dataset.view);
    showView(button.dataset.view);
  });
}
for (const button of card.querySelectorAll("[data-save]")) {
  button.addEventListener("click", async () => {
    const about = { title: part("h2").textContent, caveat, format: button.dataset.save };
    button.disabled = true;
    await saveImage(part(".map-all").hidden ? [maps[slider.value - 1]] : maps, scene, about).finally(() => (button.disabled = false));
  });
}
