// A label by its code, as a chip.

import { element } from "../page.js";

/** A short chip shows only the code of a numbered label. */
export function chip(labels, code, short = false) {
  const { name = code, colour } = labels.find((label) => label.code === code) ?? {};
  const shown = short && /^\d/.test(code) ? code : name;
  return element("span", { class: "chip", style: colour && `--label: ${colour}`, title: name }, shown);
}

export const percent = new Intl.NumberFormat(document.documentElement.lang, { style: "percent" }).format;
