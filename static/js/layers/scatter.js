// One map on a canvas, with hover, click and lasso. SVG is too slow for thousands of points, and WebGL needs `eval`.

import { element } from "../page.js";

/** Plotly's symbols, in a square from -1 to 1. */
export const SHAPES = {
  circle: "M.8 0A.8 .8 0 1 1 -.8 0A.8 .8 0 1 1 .8 0Z",
  diamond: "M1 0L0 1L-1 0L0 -1Z",
  square: "M.7 .7H-.7V-.7H.7Z",
  "triangle-up": "M-1 .75H1L0 -1Z",
  x: "M0 .4L.55 .95L.95 .55L.4 0L.95 -.55L.55 -.95L0 -.4L-.55 -.95L-.95 -.55L-.4 0L-.95 .55L-.55 .95Z",
  star: "M0 -1L.3 -.35L1 -.3L.48 .2L.62 .9L0 .53L-.62 .9L-.48 .2L-1 -.3L-.3 -.35Z",
  "triangle-down": "M-1 -.75H1L0 1Z",
};
export const OPACITY = 0.8;
const UNCHOSEN_OPACITY = 0.13;
const REACH = 12; // pixels from the pointer to a point that it can pick
const DRAG = 6; // pixels that make a lasso of a click
const MOVE_MS = 350;

export function drawing(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** The points as x, y, x, y… in a box, undistorted. */
export function fitted(points, width, height, margin) {
  const ends = [0, 1].map((axis) => [Math.min, Math.max].map((end) => end(...points.map((point) => point[axis]))));
  const [[left, right], [low, high]] = ends;
  const scale = Math.min((width - 2 * margin) / (right - left || 1), (height - 2 * margin) / (high - low || 1));
  return points.flatMap(([x, y]) => [width / 2 + scale * (x - (left + right) / 2), height / 2 - scale * (y - (low + high) / 2)]);
}

/** In pixels: smaller as the map gets crowded. */
export const radiusFor = (count, width, height) => Math.max(1.3, Math.min(6, 0.24 * Math.sqrt((width * height) / count)));

function encloses(polygon, x, y) {
  let inside = false;
  for (let n = 0; n < polygon.length; n++) {
    const [[ax, ay], [bx, by]] = [polygon[n], polygon.at(n - 1)];
    if (ay > y !== by > y && x < ax + ((bx - ax) * (y - ay)) / (by - ay)) inside = !inside;
  }
  return inside;
}

function sprite({ colour, symbol }, radius) {
  const side = Math.ceil(2 * radius) + 2;
  const canvas = element("canvas", { width: side, height: side });
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  const variable = colour.match(/^var\((.+)\)$/);
  pen.fillStyle = variable ? getComputedStyle(document.documentElement).getPropertyValue(variable[1]) : colour;
  pen.setTransform(radius, 0, 0, radius, side / 2, side / 2);
  pen.fill(new Path2D(SHAPES[symbol]));
  return canvas;
}

/**
 * `scene` is shared by all the maps: `order` (the texts to draw, bottom first), `colouring`, `chosen` (a Set),
 * and the handlers `hover(text or null, event)` and `choose(texts)`.
 */
export class Scatter {
  #canvas = element("canvas", { role: "img" });
  #outline = drawing("polygon");
  #ring = drawing("circle", { r: 0 });
  #places = [];
  #lasso = null;
  #frame = 0;

  constructor(box, scene) {
    Object.assign(this, { box, scene });
    box.append(this.#canvas, drawing("svg", { "aria-hidden": true }, this.#outline, this.#ring));
    box.addEventListener("pointerdown", (event) => this.#press(event));
    box.addEventListener("pointermove", (event) => this.#move(event));
    box.addEventListener("pointerup", (event) => this.#release(event));
    box.addEventListener("pointercancel", () => this.#trace(null));
    box.addEventListener("pointerleave", () => scene.hover(null));
    new ResizeObserver(() => this.draw()).observe(box);
  }

  /** The points glide there from where they were. */
  show(points, title) {
    this.points = points;
    this.#canvas.ariaLabel = title;
    const from = this.#places;
    if (!from.length || matchMedia("(prefers-reduced-motion: reduce)").matches) return this.draw();
    const [to, began] = [this.#fitted(), performance.now()];
    const step = () => {
      const done = Math.min(1, (performance.now() - began) / MOVE_MS);
      this.#paint(from.map((place, n) => to[n] + (place - to[n]) * (1 - done) ** 3));
      if (done < 1) this.#frame = requestAnimationFrame(step);
    };
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(step);
  }

  draw() {
    cancelAnimationFrame(this.#frame);
    if (!this.box.clientWidth) {
      this.#places = [];
      return;
    }
    const { clientWidth: width, clientHeight: height } = this.box;
    this.radius = radiusFor(this.points.length, width, height);
    Object.assign(this.#canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    this.sprites = this.scene.colouring.classes.map((look) => sprite(look, this.radius * devicePixelRatio));
    this.#paint(this.#fitted());
  }

  /** Ring a text, or none. */
  mark(text) {
    const shown = text !== null && this.#places.length;
    this.#ring.setAttribute("r", shown ? this.radius + 3 : 0);
    if (shown) ["cx", "cy"].forEach((name, axis) => this.#ring.setAttribute(name, this.#places[2 * text + axis]));
    this.box.classList.toggle("leads", text !== null);
  }

  #fitted() {
    return fitted(this.points, this.box.clientWidth, this.box.clientHeight, 4 + 2 * this.radius);
  }

  #paint(places) {
    this.#places = places;
    const { order, colouring, chosen } = this.scene;
    // Drawing in memory is steadier than thousands of calls to a graphics card, which a machine may lack.
    const pen = this.#canvas.getContext("2d", { willReadFrequently: true });
    const [half, ratio] = [(this.sprites[0]?.width ?? 0) / 2, devicePixelRatio];
    pen.clearRect(0, 0, this.#canvas.width, this.#canvas.height);
    for (const text of order) {
      pen.globalAlpha = !chosen.size || chosen.has(text) ? OPACITY : UNCHOSEN_OPACITY;
      const [x, y] = [places[2 * text] * ratio - half, places[2 * text + 1] * ratio - half];
      pen.drawImage(this.sprites[colouring.of[text]], Math.round(x), Math.round(y));
    }
  }

  #at({ clientX, clientY }) {
    const { left, top } = this.#canvas.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  #nearest([x, y]) {
    let [found, least] = [null, REACH ** 2];
    for (const text of this.scene.order) {
      const distance = (this.#places[2 * text] - x) ** 2 + (this.#places[2 * text + 1] - y) ** 2;
      if (distance <= least) [found, least] = [text, distance];
    }
    return found;
  }

  #trace(lasso) {
    this.#lasso = lasso;
    this.#outline.setAttribute("points", (lasso ?? []).join(" "));
  }

  #press(event) {
    if (event.button) return;
    this.box.setPointerCapture(event.pointerId);
    this.#trace([this.#at(event)]);
  }

  #move(event) {
    if (this.#lasso) this.#trace([...this.#lasso, this.#at(event)]);
    this.scene.hover(this.#lasso ? null : this.#nearest(this.#at(event)), event);
  }

  #release(event) {
    const lasso = this.#lasso;
    if (!lasso) return;
    this.#trace(null);
    const dragged = lasso.some(([x, y]) => Math.hypot(x - lasso[0][0], y - lasso[0][1]) > DRAG);
    const inside = (text) => encloses(lasso, this.#places[2 * text], this.#places[2 * text + 1]);
    const texts = dragged ? this.scene.order.filter(inside) : [this.#nearest(this.#at(event))];
    // A dialog that opened now would take this very release for a click outside it, and close.
    setTimeout(() => this.scene.choose(texts.filter((text) => text !== null)));
  }
}
