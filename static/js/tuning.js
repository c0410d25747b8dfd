// BERT's settings, the size of its download, and the curves of a training under way.

import { draw } from "./figures/plot.js";
import { api } from "./page.js";

const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export class Tuning {
  constructor(form) {
    this.form = form;
    this.fields = form.elements;
    this.note = form.querySelector("output");
    this.told = this.note.value ? this.encoder : null; // the encoder whose size has been said
    this.fields.encoder.addEventListener("change", () => this.choose(this.fields.encoder.value));
    this.fields.recipe.addEventListener("change", () => this.showDefaults());
    this.showDefaults();
  }

  get encoder() {
    return this.fields.encoder.value || this.fields.other.value.trim();
  }

  choose(name) {
    this.fields.encoder.value = name;
    this.fields.other.parentElement.hidden = Boolean(name);
    this.note.value = capital(this.fields.encoder.selectedOptions[0].dataset.note ?? "");
    this.told = name;
  }

  showDefaults() {
    const { epochs, patience } = this.fields.recipe.selectedOptions[0].dataset;
    this.fields.epochs.placeholder = epochs;
    this.fields.patience.placeholder = patience;
  }

  /** Null while the reader has something to put right, or a download to agree to. */
  async settings() {
    const inputs = [...this.form.querySelectorAll("label:not([hidden]) input")];
    if (!inputs.every((input) => input.reportValidity())) return null;
    const { encoder } = this;
    if (encoder !== this.told) {
      const { download, note } = await api(`${this.form.dataset.size}?${new URLSearchParams({ name: encoder })}`);
      this.told = encoder;
      this.note.value = download ? `${capital(note)}. ${this.form.dataset.again}` : capital(note);
      if (download) return null;
    }
    const numbers = inputs.filter((input) => input.type === "number" && input.value);
    const given = Object.fromEntries(numbers.map((input) => [input.name, input.valueAsNumber]));
    return { encoder, recipe: this.fields.recipe.value, ...given };
  }
}

export function drawCurves(live, { curve = [], steps = [] }) {
  live.hidden = !(curve.length || steps.length);
  if (live.hidden) return;
  const blank = JSON.parse(live.querySelector("script").textContent);
  const filled = (trace) => ({ ...trace, x: curve.map((p) => p.epoch), y: curve.map((p) => p[trace.meta]) });
  const recent = { name: live.dataset.steps, mode: "lines", y: steps, line: { color: "var(--series-1)", width: 1 } };
  const figures = [
    { traces: blank.traces.map(filled), layout: { ...blank.layout, height: 220 } },
    { traces: [recent], layout: { height: 120, showlegend: true, xaxis: { visible: false } } },
  ];
  [curve, steps].forEach((points, n) => {
    const plot = live.children[n];
    plot.hidden = !points.length;
    if (points.length) draw(plot, figures[n], live.clientWidth);
  });
}
